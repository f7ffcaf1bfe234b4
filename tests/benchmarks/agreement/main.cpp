// Ablate and PEFT each train and answer by themselves, from the same start and
// on the same steps. Their test F1 must agree within the spread of the seeds.

#include <boost/math/statistics/univariate_statistics.hpp>

#include "runners/tasks/extraction/answers.h"
#include "runners/tasks/extraction/metrics/relations.h"
#include "tests/benchmarks/runner/peer.h"
#include "tests/benchmarks/runner/subjects.h"
#include "tests/benchmarks/scoreboard.h"

namespace ablate::testing {
namespace {

double f1_points(const Job& evaluation, const Json& outputs) {
  const auto task = relation_task_of(evaluation);
  Counts totals;
  for (size_t i = 0; const auto& document :
                     items_of<Document>(examples_of(evaluation, "test"))) {
    const auto answer =
        read_listing(display(outputs.at(i++)), task.field_count(), task);
    add_counts(GoldRelations(document).score(answer.tuples), totals);
  }
  return 100 * scores_from_counts(totals).at("f1");
}

void compare_with_peer(Scoreboard& board) {
  auto settings = bc5cdr_settings(32, 24);
  settings.update({{"lr", 2e-3}, {"batch", 2}});
  JobRunner runner(1);
  Peer peer;
  std::vector<double> ours;
  std::vector<double> theirs;
  for (const std::int64_t seed : {1, 2, 3}) {
    const auto jobs = jobs_for(settings, seed);
    runner.run(jobs.at(0));
    Json outputs;
    for (const auto& example : runner.run(jobs.at(1)).events<ExampleEvent>()) {
      outputs.push_back(example.output.value());
    }
    auto cell = peer.training(jobs[0], "lean");
    cell.update(Peer::generation(jobs[1]));
    ours.push_back(f1_points(jobs[1], outputs));
    theirs.push_back(f1_points(
        jobs[1], peer.run(Json::array({cell})).cells.at(0).at("outputs")));
    Scoreboard::note(fmt::format("seed {}", seed), ours.back(), "F1",
                     fmt::format("PEFT {:.2f}", theirs.back()));
  }
  namespace statistics = boost::math::statistics;
  board.at_most("difference of the means, against PEFT's SD over seeds",
                std::abs(statistics::mean(ours) - statistics::mean(theirs)),
                std::sqrt(statistics::sample_variance(theirs)), "F1");
}

}  // namespace
}  // namespace ablate::testing

int main() {
  return ablate::Scoreboard::run(ablate::testing::compare_with_peer);
}
