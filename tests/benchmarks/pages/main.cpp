// How long reports and the dashboard's pages take on large studies.

#include <fmt/format.h>

#include <algorithm>

#include "tests/benchmarks/scoreboard.h"
#include "tests/benchmarks/timing.h"
#include "tests/dashboard/support/served.h"
#include "tests/support/numbers.h"

namespace ablate::testing {
namespace {

void fill_study(const Project& project, const std::vector<int>& levels,
                int seeds, int points) {
  std::string file =
      "name: big\ncommand: [\"true\"]\ninputs: []\nmetric: f1\nseeds: " +
      numbers_to(seeds) + "\naxes:\n";
  for (char axis = 'a'; const int count : levels) {
    file += fmt::format("  {}: {}\n", axis++, numbers_to(count));
  }
  project.write("study.yaml", file);
  project.must({"db", "start"});
  project.must({"submit", "study.yaml"});
  finish_jobs(project, "0.5 + (levels -> 'a')::int / 100.0 + random() / 50");
  change_tables(project, fmt::format(R"sql(
      INSERT INTO point (job_id, attempt, metric, step, value)
      SELECT id, 1, 'loss', step, 1.0::float8 / step + random() / 10
      FROM (SELECT id, generate_series(1, {}) AS step FROM job ORDER BY id) AS steps)sql",
                                     points));
}

/// What autovacuum would otherwise do in the middle of a measurement.
void settle_database(const Project& project) {
  project.must({"sql", "--write", "VACUUM ANALYZE"});
  project.must({"sql", "--write", "CHECKPOINT"});
}

void one_report(Scoreboard& board) {
  const Project project;
  fill_study(project, {3, 3, 2, 4, 2}, 3, 200);
  change_tables(project, R"sql(
      INSERT INTO example
      SELECT id, 'main', 'test', final_step(), 'doc' || n,
        jsonb_build_object('tp', random(0, 4), 'fp', random(0, 2), 'fn', random(0, 2)),
        repeat(md5(n::text), 40), md5(id::text), md5(n::text), 1
      FROM (SELECT id, generate_series(1, 500) AS n FROM job ORDER BY id) AS numbered;
      INSERT INTO chosen_examples SELECT run_id, job_id, 'main', 'test', final_step() FROM run_job;
      UPDATE chosen_score c SET value = f1 FROM (
        SELECT job_id, 2 * sum(tp) / sum(2 * tp + fp + fn) AS f1
        FROM example, jsonb_to_record(counts) AS (tp float8, fp float8, fn float8)
        GROUP BY job_id) AS counted
      WHERE c.job_id = counted.job_id)sql");
  settle_database(project);
  std::string html;
  board.at_most(
      "a report of 432 runs with 500 examples each",
      median_milliseconds([&] { html = project.must({"report", "big"}); }),
      2000, "ms");
  if (html.find("a bootstrap over the 500 test examples") ==
      std::string::npos) {
    throw std::runtime_error("the report did not use the examples");
  }
}

const std::map<std::string, std::string> kRunTables{
    {"run table", "/studies/big/runs"},
    {"run table, by score", "/studies/big/runs?sort=-test&page=7"},
    {"run table, filtered and by level",
     "/studies/big/runs?state=succeeded&level.b=2&sort=level.a"},
};

/// The first request for the answer analyses the study; later ones reuse that.
std::map<std::string, double> time_pages(const Served& served) {
  std::map<std::string, double> times;
  times["answer, first time"] =
      milliseconds_for([&] { served.page("/studies/big"); });
  times["grid"] =
      median_milliseconds([&] { served.page("/studies/big/grid"); });
  for (const auto& table : kRunTables) {
    times[table.first] =
        median_milliseconds([&] { served.page(table.second); });
  }
  return times;
}

/// The first look at a curve stores its summary, and the first look at a
/// study's tab since a change in its results pools those.
void time_curves(Scoreboard& board, const Project& project,
                 const Served& served) {
  const std::string compared = "run=1&run=2&run=3&run=4&run=5";
  const std::map<std::string, std::string> pages{
      {"a run with a 200,000-point curve", "/runs/1"},
      {"five such runs compared", "/compare?" + compared},
      {"curves of all 11 million points", "/studies/big/curves"}};
  for (const auto& page : pages) {
    const auto& name = page.first;
    const auto open = [&] { served.page(page.second); };
    Scoreboard::note("10,000 runs: " + name + ", first time ever",
                     milliseconds_for(open), "ms");
    board.at_most("10,000 runs: " + name, median_milliseconds(open), 200, "ms");
  }
  const Served restarted(project);
  restarted.page("/studies/big");
  Scoreboard::note(
      "10,000 runs: curves of all points, first time since a change",
      milliseconds_for([&] { restarted.page("/studies/big/curves"); }), "ms");

  const std::map<std::string, std::string> charts{
      {"a run", "/api/curves?run=1"},
      {"five runs", "/api/curves?" + compared},
      {"the study", "/api/studies/big/curves?by=a"}};
  for (const auto& chart : charts) {
    const auto& name = chart.first;
    double slowest = 0;
    // Each width is read in another way, and no range is asked for twice.
    for (const int steps : {150'000, 20'000, 9'000, 500}) {
      for (int from : {100, 40'000}) {
        slowest = std::max(
            slowest, median_milliseconds([&] {
              from += 7;
              served.page(fmt::format("{}&metric=loss&points=800&from={}&to={}",
                                      chart.second, from, from + steps));
            }));
      }
    }
    board.at_most("10,000 runs: the slowest of eight zooms into " + name,
                  slowest, 100, "ms");
  }
}

std::map<std::string, double> ten_thousand_runs(Scoreboard& board) {
  const Project project;
  fill_study(project, {4, 4, 5, 5, 5}, 5, 1000);
  change_tables(project, R"sql(
      INSERT INTO point (job_id, attempt, metric, step, value)
      SELECT job_id, 1, 'loss', step, random() FROM (
        SELECT job_id, generate_series(1001, 200000) AS step FROM run_job WHERE run_id <= 5) AS steps)sql");
  settle_database(project);
  const Served served(project);
  const auto times = time_pages(served);
  for (const auto& [name, time] : times) {
    if (kRunTables.contains(name)) {
      board.at_most("10,000 runs: " + name, time, 200, "ms");
    } else {
      Scoreboard::note("10,000 runs: " + name, time, "ms");
    }
  }
  time_curves(board, project, served);
  size_t largest = 0;
  const auto visit = [&](const char* path) {
    largest = std::max(largest, served.page(path).size());
  };
  for (const char* path :
       {"/", "/studies/big", "/studies/big/grid", "/studies/big/curves",
        "/studies/big/costs", "/studies/big/examples", "/studies/big/runs",
        "/studies/big/methods", "/runs/1", "/compare?run=1&run=2&run=3",
        "/sql?q=TABLE+ablate.curves"}) {
    visit(path);
  }
  board.at_most("10,000 runs: the largest page",
                static_cast<double>(largest) / 1e3, 1000, "kB");
  served.page("/api/studies/big/report?format=html");
  board.at_most("10,000 runs: the server's peak memory",
                static_cast<double>(peak_memory_of(served.pid())) / 1e6, 100,
                "MB");
  return times;
}

/// These pages read no points, so the larger study needs few.
void ten_times_the_runs(Scoreboard& board,
                        const std::map<std::string, double>& before) {
  const Project project;
  fill_study(project, {4, 4, 10, 25, 5}, 5, 1);
  settle_database(project);
  for (const auto& [name, time] : time_pages(Served(project))) {
    board.at_most(fmt::format("100,000 runs: {} ({:.0f} ms)", name, time),
                  time / before.at(name), 10, "times");
  }
}

}  // namespace
}  // namespace ablate::testing

int main() {
  return ablate::Scoreboard::run([](ablate::Scoreboard& board) {
    ablate::testing::one_report(board);
    ablate::testing::ten_times_the_runs(
        board, ablate::testing::ten_thousand_runs(board));
  });
}
