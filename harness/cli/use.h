#pragma once

// What `predict`, `export` and `score` share.

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "harness/system/descriptor.h"
#include "schema/plan.h"
#include "schema/use.h"

namespace ablate {

CLI::Option* add_run_argument(CLI::App& command);

struct ChosenRun {
  std::string runner;
  FinishedRun run;
};

/// `word` is a run's id, or a study, which stands for the cell that validation
/// recommends. Says which run that is.
ChosenRun choose_run(const std::string& word);

/// A file for the runner to read. A pipe, or "-" for standard input, is first
/// read to its end.
class FileForRunner {
 public:
  explicit FileForRunner(std::string name);

  const std::string& path() const { return path_; }

  /// The runner's message, with the file called as the user knows it.
  std::string reworded(std::string message) const;

 private:
  std::string name_;
  std::string path_;
  Descriptor copy_;
};

/// Runs a verb of ablate-runner, says its notes, and returns its output. `word`
/// makes an InputError's message of a refusal. A stop signal throws, once the
/// runner has ended.
std::string use_runner(
    const std::string& verb, const Json& request,
    const std::function<std::string(const PlanRefusal&)>& word);

}  // namespace ablate
