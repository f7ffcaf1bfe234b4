// From a study file to its report, against PEFT running the same twelve cells.
// Each side has a single-threaded process on every core. `--model` replaces
// SmolLM2, and `--setup` chooses among those of peft_peer.py.

#include <thread>

#include "tests/benchmarks/runner/peer.h"
#include "tests/benchmarks/runner/subjects.h"
#include "tests/benchmarks/scoreboard.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

const Json kAxes{{"adapter", {"lora", "lora_plus", "dora"}},
                 {"format", {"mixed", "pipeline", "stepwise", "hinted"}}};

/// The time that jobs would take if no two runs shared one, over what they
/// took.
constexpr auto kReuse = R"sql(
    SELECT (sum(seconds) / sum(seconds / runs))::float8 FROM (
      SELECT extract(epoch FROM finished_at - started_at) AS seconds,
        count(*) OVER (PARTITION BY job_id, attempt) AS runs
      FROM ablate.attempts) AS attempts)sql";

constexpr auto kLastLoss = R"sql(
    SELECT value FROM ablate.curves JOIN study.grid USING (run_id)
    WHERE metric = 'loss' AND adapter = '{}' AND format = '{}'
    ORDER BY step DESC LIMIT 1)sql";

void measure_grid(Scoreboard& board, const Json& settings,
                  const std::string& setup) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  // Planning here also downloads the model before either clock starts.
  Peer peer;
  auto cells = Json::array();
  std::vector<std::string> loss_queries;
  // The slowest first, so that the peer's processes end together.
  for (const std::string adapter : {"dora", "lora", "lora_plus"}) {
    for (const std::string format :
         {"hinted", "pipeline", "mixed", "stepwise"}) {
      auto own = settings;
      own.update({{"adapter", adapter}, {"format", format}});
      const auto jobs = jobs_for(own);
      cells.push_back(peer.training(jobs.at(0), setup));
      cells.back().update(Peer::generation(jobs.at(1)));
      loss_queries.push_back(fmt::format(kLastLoss, adapter, format));
    }
  }

  const Project project;
  project.write("grid.json", to_text({{"name", "grid"},
                                      {"runner", "extraction"},
                                      {"metric", "f1"},
                                      {"seeds", {1}},
                                      {"axes", kAxes},
                                      {"settings", settings}}));
  const double ours =
      milliseconds_for([&] { project.must({"run", "grid.json"}); }) / 1000;
  Scoreboard::note("Ablate", ours, "s");
  const auto [results, usage] = peer.run(cells, cores);
  Scoreboard::note("PEFT", usage.seconds, "s");
  double compiling = 0;
  for (const auto& cell : results)
    compiling += cell.value("compiling_seconds", 0.0);
  Scoreboard::note("  of which compiling", compiling / cores, "s");
  board.at_least("sooner by", usage.seconds / ours, 3, "x");
  const double reuse = project.value(kReuse);
  Scoreboard::note("  from reuse", reuse, "x");
  const double speed = usage.seconds / ours / reuse;
  Scoreboard::note("  from speed", speed, "x");
  // Runs under a budget each have a seed of their own, and so share no job.
  board.at_least("144 cells: `budget: 48` against three seeds of each",
                 speed * 3 * 144 / 48, 25, "x");

  double difference = 0;
  for (size_t i = 0; i < loss_queries.size(); ++i) {
    const double loss = project.value(loss_queries[i]);
    difference = std::max(
        difference,
        std::abs((loss / results.at(i)["losses"].back().get<double>()) - 1));
  }
  board.at_most("largest difference in a cell's last loss", 100 * difference,
                0.1, "%");
}

}  // namespace
}  // namespace ablate::testing

int main(int count, char** words) {
  using namespace ablate::testing;
  return ablate::Scoreboard::run([&](ablate::Scoreboard& board) {
    auto settings = bc5cdr_settings(16, 8);
    settings["model"] = option({words, words + count}, "--model", kSmallModel);
    measure_grid(board, settings,
                 option({words, words + count}, "--setup", "compiled"));
  });
}
