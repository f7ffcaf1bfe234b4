#include "harness/ingest/collect/job_output.h"

#include "harness/inputs/trace.h"

namespace ablate {
namespace {

/// A running job may remove any folder meanwhile, which must not hide the rest.
void list_output(const std::filesystem::path& folder, const std::string& label,
                 std::vector<OutputFile>& files) {
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end;
       !gone && entry != end; entry.increment(gone)) {
    std::error_code ignored;
    if (entry->is_symlink(ignored)) continue;
    const auto name = label + entry->path().filename().string();
    if (entry->is_directory(ignored)) list_output(*entry, name + '/', files);
    if (entry->is_regular_file(ignored)) files.push_back({*entry, name});
  }
}

}  // namespace

std::vector<OutputFile> output_files(const AttemptFolder& folder) {
  std::vector<OutputFile> files;
  list_output(folder.saved(), "$ABLATE_DIR/", files);
  list_output(TraceFiles{folder.path}.work(), "", files);
  return files;
}

}  // namespace ablate
