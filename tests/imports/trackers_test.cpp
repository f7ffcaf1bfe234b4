// What the real MLflow and a real TensorBoard writer leave.

#include <boost/scope/scope_exit.hpp>
#include <csignal>

#include <set>
#include "common/files.h"
#include "common/http/http.h"
#include "common/user_folders.h"
#include "harness/system/host.h"
#include "tests/imports/importing.h"

namespace ablate::testing {
namespace {

namespace fs = std::filesystem;

class ImportedTracker : public Importing {
 protected:
  void SetUp() override {
    if (!environment_value("ABLATE_LOGGERS_PYTHON"))
      GTEST_SKIP() << "ABLATE_LOGGERS_PYTHON is not set";
    environment["MLFLOW_ALLOW_FILE_STORE"] = "true";
    environment["MLFLOW_DISABLE_TELEMETRY"] = "true";
    environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false";
  }

  Command python(Words arguments) const {
    auto made = command({});
    arguments.insert(arguments.begin(),
                     *environment_value("ABLATE_LOGGERS_PYTHON"));
    made.arguments = std::move(arguments);
    return made;
  }

  void make_runs(Words arguments) const {
    arguments.insert(arguments.begin(),
                     source_folder() / "tests/imports/make_runs.py");
    const auto finished = run_to_end(python(std::move(arguments)));
    ASSERT_TRUE(finished.exit.succeeded()) << finished.errors;
  }

  /// The test score is that of the best validation step, and not the last.
  void expect_the_study(const std::string& name) const {
    SCOPED_TRACE(name);
    EXPECT_EQ(scores(name),
              Json({"full 1 0.7010", "full 2 0.7020", "full 3 0.7030",
                    "lora 4 0.8040", "lora 5 0.8050", "lora 6 0.8060"}));
    const auto of_study = " WHERE study = '" + name + "'";
    EXPECT_EQ(value("SELECT count(*) FROM ablate.curves" + of_study), 6 * 9);
    EXPECT_EQ(column("SELECT concat_ws(' ', level ->> 0, verdict) FROM "
                     "ablate.contrasts" +
                     of_study),
              Json({"lora better"}));
  }

  void expect_the_odd_runs(const std::string& source,
                           const std::string& name) const {
    SCOPED_TRACE(name);
    EXPECT_THAT(refusal(import_words(source, name, {})),
                HasSubstr("choose with --experiment"));
    EXPECT_THAT(imported(source, name, {"--experiment", "odd"}),
                AllOf(HasSubstr("still running: 1 run"),
                      HasSubstr("nested in them: 1 run")));
    EXPECT_EQ(column("SELECT concat_ws(' ', settings ->> 'model', levels ->> "
                     "'method', state) FROM "
                     "ablate.runs WHERE study = '" +
                     name + "' ORDER BY run_id"),
              Json({"small plain succeeded", "small diverged diverged",
                    "small crashed failed", "small long succeeded"}));
    EXPECT_EQ(value("SELECT count(*) FROM ablate.curves WHERE metric = 'loss' "
                    "AND study = '" +
                    name + "'"),
              26'002);
  }
};

TEST_F(ImportedTracker, AnMlflowFolderAndItsExport) {
  const std::string store = path() / "mlruns";
  make_runs({"mlflow", store});
  imported("mlruns", "folder", {"--metric", "test/f1"});
  std::set<std::string> charted;
  for (const Json& chart : Json(report("folder")["curves"]))
    charted.insert(display(chart["metric"]));
  EXPECT_TRUE(charted.contains("validation f1"));
  EXPECT_FALSE(charted.contains("eval/f1"));
  expect_the_study("folder");
  EXPECT_THAT(must({"show", "1"}), HasSubstr("Tag owner: night shift"));

  // An export has only the last value of each metric.
  make_runs({"export", store, "runs.csv"});
  EXPECT_THAT(
      imported("runs.csv", "exported"),
      AllOf(HasSubstr("lora beats full"), Not(HasSubstr("also differ"))));
  EXPECT_EQ(scores("exported")[0], "full 1 0.8010");
  EXPECT_THAT(imported("mlruns", "exported", {"--replace"}),
              HasSubstr("0 new runs; 6 replaced"));
  expect_the_study("exported");

  make_runs({"odd", store});
  expect_the_odd_runs("mlruns", "odd");

  for (const auto& entry : fs::recursive_directory_iterator(store)) {
    if (entry.path().native().ends_with("metrics/test/f1"))
      fs::resize_file(entry, entry.file_size() - 4);
  }
  EXPECT_THAT(
      refusal(import_words("mlruns", "cut", {"--experiment", "adapters"})),
      HasSubstr("metrics/test/f1:3: the line is cut short"));
}

TEST_F(ImportedTracker, AnMlflowDatabaseAndAServerOnIt) {
  const auto store = "sqlite:///" + (path() / "mlflow.db").string();
  make_runs({"mlflow", store});
  const auto port = std::to_string(free_port());
  const auto url = "http://127.0.0.1:" + port;
  auto serve = python({"-m", "mlflow", "server", "--backend-store-uri", store,
                       "--port", port, "--workers", "1"});
  serve.own_session = true;
  auto server = std::make_unique<Background>(std::move(serve));
  const boost::scope::scope_exit stop_its_workers(
      [&] { ::kill(-server->pid(), SIGKILL); });

  imported("mlflow.db", "database");
  expect_the_study("database");
  make_runs({"odd", store});
  expect_the_odd_runs(store, "odd_database");

  const auto is_settled = [&] {
    return http_head({url + "/health"}).status == 200 || server->has_ended();
  };
  // On a slow machine it takes over a minute to start.
  for (int minutes = 0; !eventually(is_settled); ++minutes)
    ASSERT_LT(minutes, 3);
  ASSERT_FALSE(server->has_ended()) << server->errors();
  imported(url + "/#/experiments/1", "server", {"--experiment", "adapters"});
  expect_the_study("server");
  expect_the_odd_runs(url, "odd_server");
  EXPECT_THAT(imported("http://me:hunter2@127.0.0.1:" + port, "database",
                       {"--experiment", "adapters"}),
              HasSubstr("Imported 0 new runs; 6 already there."));
  EXPECT_EQ(value("SELECT file FROM ablate.studies WHERE study = 'database'"),
            url);
  make_runs({"mlflow", url, "11"});
  EXPECT_THAT(must({"import", url, "--name", "server"}),
              HasSubstr("Imported 6 new runs; 6 already there."));
  EXPECT_THAT(refusal(import_words(url + "/other", "none", {})),
              HasSubstr("HTTP 404"));
}

TEST_F(ImportedTracker, TensorBoardFolders) {
  make_runs({"tensorboard", "."});
  for (const char* layout : {"pairs", "hparams", "lightning", "keras"}) {
    imported(layout, layout);
    expect_the_study(layout);
  }
  EXPECT_THAT(refusal(import_words("named", "named", {})),
              HasSubstr("--pattern"));
  EXPECT_THAT(
      refusal(import_words("named", "named", {"--pattern", "{method}-{seed}"})),
      HasSubstr("'full_seed1' does not match the pattern"));
  imported("named", "named", {"--pattern", "{method}_seed{seed}"});
  expect_the_study("named");
  fs::rename(path() / "named", path() / "moved");
  EXPECT_THAT(must({"import", "moved", "--name", "named"}),
              HasSubstr("0 new runs; 6 already there"));

  const fs::path file =
      *fs::directory_iterator(path() / "pairs/method=lora,seed=6");
  fs::resize_file(file, fs::file_size(file) - 5);
  EXPECT_THAT(
      imported("pairs", "cut"),
      AllOf(HasSubstr("5 succeeded, 1 failed"),
            HasSubstr("its event file ends in the middle of a record")));
}

}  // namespace
}  // namespace ablate::testing
