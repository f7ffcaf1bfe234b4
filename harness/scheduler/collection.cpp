#include "harness/scheduler/collection.h"

#include <fmt/format.h>

#include "harness/ingest/collect/file_collector.h"
#include "harness/ingest/mlflow/server.h"

namespace ablate {
namespace {

/// Of the study that wants the job now, which may have changed its metric.
std::string wanted_metric(Database& database, std::int64_t job) {
  const auto found = database.exec(R"sql(
      SELECT s.metric FROM run_job JOIN run r ON r.id = run_id JOIN study s ON s.id = r.study_id
      WHERE job_id = $1 ORDER BY r.superseded, r.current DESC, s.id LIMIT 1)sql",
                                   pqxx::params{job});
  return found.empty() ? "" : found[0][0].as<std::string>();
}

void recall_scores(Database& database, AttemptId attempt, const SplitRule& rule,
                   LoggedMetrics& metrics) {
  const auto curves =
      database.exec("SELECT DISTINCT metric FROM point WHERE job_id = $1",
                    pqxx::params{attempt.job});
  std::vector<std::string> names;
  for (const auto& [name] : curves.iter<std::string>()) {
    if (rule.score_of(name)) names.push_back(name);
  }
  const auto points = database.exec(
      "SELECT metric, step, value FROM point "
      "WHERE job_id = $1 AND attempt < $2 AND metric = ANY ($3)",
      pqxx::params{kUtf8, attempt.job, attempt.number, names});
  for (const auto& [name, step, value] :
       points.iter<std::string, std::int64_t, double>()) {
    metrics.recall(name, step, value);
  }
}

}  // namespace

Collection::Collection(Database& database, const Assignment& assignment)
    : Collection(database, assignment, assignment.attempt, kCollectedRank) {}

Collection::Collection(Database& database, const Assignment& assignment,
                       const StoredAttempt& attempt, std::string_view rank) {
  const auto& collect = assignment.launch.collect;
  if (collect.is_null()) return;
  const SplitRule rule(collect["splits"].get<SplitRule::Overrides>(),
                       wanted_metric(database, attempt.id.job));
  const auto& folder = attempt.folder;
  events_ = std::make_unique<CollectedEvents>(
      fmt::format("{}.{}", folder.events().string(), rank), rule);
  const bool resumed = !assignment.predecessors.empty();
  if (resumed) recall_scores(database, attempt.id, rule, events_->metrics());
  if (collect["from"] == "mlflow") {
    collector_ = mlflow::serve(*events_, folder.saved(), resumed);
  } else {
    collector_ = std::make_unique<FileCollector>(
        folder,
        collect["from"] == "trainer" ? trainer_reader() : tensorboard_reader(),
        *events_);
  }
}

void Collection::catch_up(Database& database, const Assignment& assignment,
                          const StoredAttempt& predecessor) {
  if (!FileCollector::is_unfinished(predecessor.folder)) return;
  // A file of its own, since a worker that was only frozen may write again.
  Collection(
      database, assignment, predecessor,
      fmt::format("{}-by-{}", kCollectedRank, assignment.attempt.id.number))
      .finish(false);
}

void Collection::prepare(Environment& environment) const {
  if (collector_) collector_->prepare(environment);
}

void Collection::finish(bool succeeded) {
  if (collector_) collector_->finish(succeeded);
}

std::vector<std::string> Collection::names() const {
  return events_ ? events_->metrics().names() : std::vector<std::string>();
}

}  // namespace ablate
