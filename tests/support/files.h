#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ablate::testing {

std::filesystem::path source_folder();

/// Where the programs under test were built.
std::filesystem::path programs_folder();

/// A file of the public corpora in $ABLATE_DATA, if it is there.
std::optional<std::filesystem::path> public_data(const std::string& relative);

/// None if the file is missing.
std::vector<std::string> lines_of(const std::filesystem::path& file);

/// A new folder, removed with its content at the end of the test.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& relative) const {
    return path_ / relative;
  }

  /// Creates the file and its folders, and returns its path.
  std::filesystem::path write(const std::string& relative,
                              std::string_view content) const;

 private:
  std::filesystem::path path_;
};

/// Sets or, given no value, unsets a variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

/// The message of what `action` throws, or "" if it throws nothing.
template <typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace ablate::testing
