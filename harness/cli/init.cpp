#include <fmt/format.h>

#include <map>

#include "common/files.h"
#include "common/wording.h"
#include "harness/cli/commands.h"
#include "harness/cli/schema.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {

const std::map<std::string_view, std::string_view>& example_files();

namespace {

constexpr auto kSchemaFile = "study.schema.json";

/// With their schema, and a first line that shows editors where it is.
std::map<std::filesystem::path, std::string> files_to_write() {
  std::map<std::filesystem::path, std::string> files(example_files().begin(),
                                                     example_files().end());
  for (auto& [name, content] : files) {
    // A trainer's own YAML is no study, and so has no metric.
    if (name.extension() != ".yaml" ||
        content.find("\nmetric:") == std::string::npos) {
      continue;
    }
    const auto schema = std::filesystem::path(kSchemaFile)
                            .lexically_relative(name.parent_path());
    content.insert(0, fmt::format("# yaml-language-server: $schema={}\n",
                                  schema.string()));
  }
  files[kSchemaFile] = installed_study_schema().dump(2) + '\n';
  return files;
}

}  // namespace

Action define_init(CLI::App& command) {
  const auto* folder =
      command.add_option("folder", "Where to write them")->default_str(".");
  return [=] {
    const std::filesystem::path root = folder->as<std::string>();
    size_t written = 0;
    for (const auto& [name, content] : files_to_write()) {
      const auto file = root / name;
      if (!exists(symlink_status(file))) {
        create_directories(file.parent_path());
        write_file_atomically(file, content);
        ++written;
      } else if (!is_regular_file(file) || read_file(file) != content) {
        say(fmt::format("Kept your own {}", file.lexically_normal().string()));
      }
    }
    say(fmt::format("Wrote {}. Try: {} run {}", count_of(written, "file"),
                    invocation(),
                    shell_word((root / "quickstart.yaml").lexically_normal())));
    return 0;
  };
}

}  // namespace ablate
