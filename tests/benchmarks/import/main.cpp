// From runs that were made elsewhere to a verdict. Each time is that of the
// whole command, with reading the source and writing the report.

#include <fmt/format.h>

#include <cmath>

#include "common/text.h"
#include "common/user_folders.h"
#include "tests/benchmarks/scoreboard.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

constexpr int kManyRuns = 10'000;

double seconds_to_import(const Project& project, const std::string& source,
                         const std::string& expected) {
  std::string output;
  const double milliseconds = milliseconds_for([&] {
    output =
        project.must({"import", source, "--name", "old", "--metric", "f1"});
  });
  if (output.find(expected) == std::string::npos ||
      output.find(" beats full") == std::string::npos)
    throw std::runtime_error("the import gave no verdict:\n" + output);
  return milliseconds / 1000;
}

/// In a new workspace, so it includes making and starting the database.
double seconds_for_a_table() {
  const Project project;
  std::string table = "method,seed,validation_f1,test_f1\n";
  for (int run = 0; run < 60; ++run) {
    const int method = run / 20;
    const double score = 0.8 + (0.02 * method) + (0.01 * std::sin(run * run));
    table +=
        fmt::format("{},{},{},{}\n", std::array{"full", "lora", "dora"}[method],
                    run, score, score);
  }
  project.write("runs.csv", table);
  return seconds_to_import(project, "runs.csv", "60 new runs");
}

std::string output_of(const Project& project,
                      std::vector<std::string> arguments) {
  auto command = project.command({});
  command.arguments = std::move(arguments);
  command.environment["MLFLOW_ALLOW_FILE_STORE"] = "true";
  command.environment["MLFLOW_DISABLE_TELEMETRY"] = "true";
  const auto finished = run_to_end(std::move(command));
  if (!finished.exit.succeeded()) throw std::runtime_error(finished.errors);
  return std::string(trimmed(finished.output));
}

void measure(Scoreboard& board) {
  board.at_most("60 runs in a CSV, in a new workspace",
                median_of(3, seconds_for_a_table), 5, "s");
  const Project stores;
  auto python = environment_value("ABLATE_LOGGERS_PYTHON");
  if (!python)
    python = output_of(stores, {source_folder() / "tests/loggers/python"});
  output_of(stores,
            {*python, source_folder() / "tests/benchmarks/import/make_store.py",
             stores.path(), std::to_string(kManyRuns)});
  for (const char* store : {"mlflow.db", "mlruns"}) {
    const Project project;
    project.must({"db", "start"});
    board.at_most(
        fmt::format("10,000 runs with a million points, from {}", store),
        seconds_to_import(project, stores / store, "10000 new runs"), 60, "s");
    if (project.value("SELECT count(*) FROM ablate.curves") != 100 * kManyRuns)
      throw std::runtime_error("some points were not stored");
    Scoreboard::note(
        "  the same again, with nothing new",
        seconds_to_import(project, stores / store, "10000 already there"), "s");
  }
}

}  // namespace
}  // namespace ablate::testing

int main() { return ablate::Scoreboard::run(ablate::testing::measure); }
