#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>
#include <string>
#include <vector>

namespace ablate::testing {

/// A zip archive of these paths and contents.
inline void write_archive(
    const std::filesystem::path& file,
    const std::vector<std::pair<std::string, std::string>>& files) {
  auto* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_set_bytes_per_block(zip, 0);
  archive_write_open_filename(zip, file.c_str());
  for (const auto& [path, content] : files) {
    auto* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(zip, entry);
    archive_write_data(zip, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(zip);
}

}  // namespace ablate::testing
