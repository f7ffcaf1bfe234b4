#include <variant>

#include "harness/store/binary_array.h"
#include "harness/store/queue.h"

namespace ablate {
namespace {

Json scoped_row(const Scope& scope) {
  return {{"task", scope.task}, {"split", scope.split}, {"step", scope.step}};
}

/// Events in the shapes that the `ingest` function takes.
struct EventRows {
  BinaryArray metrics{BinaryArray::Type::kText};
  BinaryArray steps{BinaryArray::Type::kBigint};
  BinaryArray values{BinaryArray::Type::kDouble};
  Json scores = Json::array();
  Json examples = Json::array();
  Json facts = Json::object();

  void operator()(const PointsEvent& event) {
    for (const auto& [metric, value] : event.metrics) {
      metrics.push_back(metric);
      steps.push_back(event.step);
      values.push_back(value);
    }
  }

  void operator()(const ScoresEvent& event) {
    for (const auto& [metric, value] : event.scores) {
      auto& row = scores.emplace_back(scoped_row(event.scope));
      row["metric"] = metric;
      row["value"] = number_to_json(value);
    }
  }

  void operator()(const ExampleEvent& event) {
    examples.emplace_back(scoped_row(event.scope))
        .update({{"example", event.example},
                 {"counts", numbers_to_json(event.counts)},
                 {"input", event.input},
                 {"output", event.output},
                 {"gold", event.gold}});
  }

  void operator()(const FactsEvent& event) { facts.update(event.facts); }

  /// The attempt's outcome carries it.
  void operator()(const DivergedEvent& /*event*/) {}
};

}  // namespace

bool Queue::ingest(AttemptId owner, int source, size_t offset,
                   const std::vector<Event>& events) {
  EventRows rows;
  for (const auto& event : events) std::visit(rows, event);
  return database_
      .exec("SELECT ingest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            pqxx::params{kUtf8, owner.job, owner.number, source, offset,
                         rows.metrics.bytes(), rows.steps.bytes(),
                         rows.values.bytes(), to_text(rows.scores),
                         to_text(rows.examples), to_text(rows.facts)})[0][0]
      .as<bool>();
}

Json Queue::scores_from_examples(std::int64_t job) {
  // Exact sums, so that a score does not depend on the order of its examples.
  const auto sums = database_.exec(R"sql(
      SELECT task, split, step, c.key, sum(c.value::numeric)::double precision
      FROM example, jsonb_each_text(counts) AS c WHERE job_id = $1
      GROUP BY 1, 2, 3, 4)sql",
                                   pqxx::params{job});
  std::map<Scope, Counts> totals;
  for (const auto& [task, split, step, name, sum] :
       sums.iter<std::string, std::string, std::int64_t, std::string,
                 double>()) {
    totals[{split, task, step}][name] = sum;
  }
  EventRows rows;
  for (const auto& [scope, counts] : totals)
    rows(ScoresEvent{scope, scores_from_counts(counts)});
  return rows.scores;
}

}  // namespace ablate
