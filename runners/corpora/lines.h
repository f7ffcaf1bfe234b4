#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace ablate {

constexpr size_t kMaxLineBytes = size_t{16} << 20;

/// The lines of a UTF-8 file, however they end, without a byte order mark and
/// without blank lines.
class LineReader {
 public:
  explicit LineReader(std::filesystem::path path);

  /// Valid until the next call.
  std::optional<std::string_view> next();

  /// Throws an InputError that names the file and the current line.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  bool read_line();

  std::filesystem::path path_;
  std::ifstream file_;
  std::string line_;
  size_t number_ = 0;
};

}  // namespace ablate
