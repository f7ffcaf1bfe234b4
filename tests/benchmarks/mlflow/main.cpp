// MLflow's own client, logging to Ablate and to MLflow's server on PostgreSQL.

#include <fmt/format.h>

#include "harness/system/host.h"
#include "tests/benchmarks/scoreboard.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

std::filesystem::path benchmark_folder() {
  return source_folder() / "tests/benchmarks/mlflow";
}

std::string last_line_of(Command command) {
  const auto finished = run_to_end(std::move(command));
  if (!finished.exit.succeeded()) throw std::runtime_error(finished.errors);
  return last_line(finished.output);
}

Json log_to_ablate(const Project& project, const std::string& python) {
  project.write(
      "points.yaml",
      fmt::format("command: {}\ncollect: mlflow\nmetric: f1\n",
                  to_text({python, benchmark_folder() / "client.py"})));
  project.must({"run", "points.yaml"});
  auto figures = Json::parse(last_line(project.must({"logs", "1"})));
  if (project.value("SELECT count(*) FROM ablate.curves") != figures["points"])
    throw std::runtime_error("some points were not stored");
  return figures;
}

Json log_to_mlflow(const Project& project, const std::string& python) {
  project.must({"sql", "--write", "CREATE DATABASE mlflow"});
  std::string url = last_line(project.must({"db", "url"}));
  url.replace(url.find("/postgres?"), 10, "/mlflow?");
  url.insert(url.find("://"), "+psycopg2");
  const auto port = std::to_string(free_port());
  Command command{.directory = project.path(),
                  .environment = project.environment};
  command.environment["MLFLOW_TRACKING_URI"] = "http://127.0.0.1:" + port;
  // Its workers for background jobs would only take the cores.
  command.environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false";

  auto serve = command;
  serve.arguments = {python,
                     "-m",
                     "mlflow",
                     "server",
                     "--host",
                     "127.0.0.1",
                     "--port",
                     port,
                     "--workers",
                     "1",
                     "--backend-store-uri",
                     url};
  serve.own_session = true;
  const Background server(serve);
  if (!eventually([&] {
        return server.errors().find("startup complete") != std::string::npos;
      })) {
    throw std::runtime_error("MLflow did not start:\n" + server.errors());
  }
  command.arguments = {python, benchmark_folder() / "client.py"};
  return Json::parse(last_line_of(command));
}

void compare(Scoreboard& board) {
  const auto python =
      last_line_of({.arguments = {source_folder() / "tests/loggers/python",
                                  benchmark_folder() / "requirements.txt"}});
  Project project;
  project.environment["MLFLOW_DISABLE_TELEMETRY"] = "true";
  project.must({"db", "start"});
  const auto own = log_to_ablate(project, python)["ways"];
  const auto peer = log_to_mlflow(project, python)["ways"];
  for (const auto& [way, figures] : own.items()) {
    const double rate = figures["rate"];
    const double peers = peer[way]["rate"];
    const double share = 100 * rate / figures["limit"].get<double>();
    Scoreboard::note("points to Ablate, " + way, rate, "/s");
    Scoreboard::note("points to MLflow's server, " + way, peers, "/s");
    // No server can gain on time that the client spends computing.
    if (rate < 5 * peers) {
      Scoreboard::note("Ablate against MLflow", rate / peers, "times");
      board.at_least("the client's own share of the time", share, 75, "%");
    } else {
      board.at_least("Ablate against MLflow", rate / peers, 5, "times");
      Scoreboard::note("the client's own share of the time", share, "%");
    }
  }
}

}  // namespace
}  // namespace ablate::testing

int main() { return ablate::Scoreboard::run(ablate::testing::compare); }
