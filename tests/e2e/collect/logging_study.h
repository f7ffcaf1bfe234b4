#pragma once

#include "common/user_folders.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {

/// A project whose studies run a script of scripts/ with the real clients.
class LoggingStudy : public ShellStudy {
 protected:
  void SetUp() override {
    if (!environment_value("ABLATE_LOGGERS_PYTHON"))
      GTEST_SKIP() << "this needs the Python that tests/run installs";
    environment["MLFLOW_DISABLE_TELEMETRY"] = "true";
    ShellStudy::SetUp();
  }

  /// Writes s.yaml.
  void python_study(const std::string& script, const std::string& arguments,
                    const std::string& more) const {
    write(script,
          read_file(source_folder() / "tests/e2e/collect/scripts" / script));
    write("s.yaml", fmt::format("command: ['${{ABLATE_LOGGERS_PYTHON}}', {}, "
                                "{}]\nmetric: f1\n{}\n",
                                script, arguments, more));
  }

  Json chosen_scores() const {
    return column(
        "SELECT concat_ws(' ', split, metric, value) FROM ablate.scores "
        "ORDER BY run_id, 1");
  }

  Json warnings() const {
    return column("SELECT warning FROM ablate.attempts WHERE warning <> ''");
  }
};

}  // namespace ablate::testing
