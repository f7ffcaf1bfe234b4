#pragma once

#include <boost/scope/scope_exit.hpp>
#include <string>
#include <vector>

#include "harness/study/grid.h"
#include "tests/support/files.h"

namespace ablate::testing {

/// Two lines that make any further lines a whole study.
inline const std::string kStudyHead = "command: [train]\nmetric: f1\n";

inline Study study_from(const std::string& text,
                        const std::vector<std::string>& overrides = {}) {
  const ScratchFolder folder;
  folder.write("grid.yaml", text);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  const boost::scope::scope_exit restore(
      [&] { std::filesystem::current_path(before); });
  return load_study("grid.yaml", overrides);
}

inline Grid grid_from(const std::string& lines,
                      const std::vector<std::string>& overrides = {}) {
  return expand_grid(study_from(kStudyHead + lines, overrides));
}

inline std::string grid_error(const std::string& lines,
                              const std::vector<std::string>& overrides = {}) {
  return error_of([&] { grid_from(lines, overrides); });
}

}  // namespace ablate::testing
