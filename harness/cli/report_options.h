#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "harness/results/paper.h"

namespace ablate {

/// What `ablate report` is to write.
class ReportOptions {
 public:
  explicit ReportOptions(CLI::App& command);

  std::string study;
  std::string output;
  std::string labels;
  int version = 0;  // 0 for the latest.
  reports::PaperRequest request;

  // check() sets one of these.
  const reports::Format* whole = nullptr;
  const PaperFormat* paper = nullptr;

  /// Throws InputError unless the options suit each other and the output. It
  /// needs no study, so it comes before any work.
  void check();

 private:
  std::string format_name() const;

  std::string format_;
  std::vector<const CLI::Option*> of_both_;
  std::vector<const CLI::Option*> of_tables_;
  std::vector<const CLI::Option*> of_figures_;
};

}  // namespace ablate
