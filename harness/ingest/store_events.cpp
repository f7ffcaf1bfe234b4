#include "harness/ingest/store_events.h"

#include <fmt/format.h>

#include <cstdlib>
#include <variant>

#include "harness/ingest/binary_array.h"
#include "harness/system/descriptor.h"
#include "schema/event_parser.h"

namespace ablate {
namespace {

/// Events in the shapes that the `ingest` function takes.
struct EventRows {
  BinaryArray metrics{BinaryArray::Type::kText};
  BinaryArray steps{BinaryArray::Type::kBigint};
  BinaryArray values{BinaryArray::Type::kDouble};
  Json scores = Json::array();
  Json examples = Json::array();
  Json facts = Json::object();
  std::string rank;
  size_t line = 0;  // Of the event that is being added.

  Json scoped_row(const Scope& scope) const {
    return {{"task", scope.task},
            {"split", scope.split},
            {"step", scope.step},
            {"line", fmt::format("line {}{}{}", line,
                                 rank.empty() ? "" : " of rank ", rank)}};
  }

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
      row["value"] = number_to_json(bounded_score(value));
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

EventRows rows_of(const EventBatch& batch) {
  EventRows rows;
  rows.rank = batch.rank;
  for (size_t i = 0; i < batch.events.size(); ++i) {
    rows.line = batch.lines[i];
    std::visit(rows, batch.events[i]);
  }
  return rows;
}

/// On a Database or in a transaction.
bool call_ingest(auto& executor, AttemptId owner, int source,
                 const EventBatch& batch, const EventRows& rows,
                 const std::optional<std::string>& fault) {
  const pqxx::result stored = executor.exec(
      "SELECT ingest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
      pqxx::params{kUtf8, owner.job, owner.number, source, batch.end,
                   rows.metrics.bytes(), rows.steps.bytes(),
                   rows.values.bytes(), to_text(rows.scores),
                   to_text(rows.examples), to_text(rows.facts), batch.rank,
                   batch.may_repeat_points, fault});
  return stored[0][0].as<bool>();
}

}  // namespace

void store_events(pqxx::work& transaction, AttemptId attempt,
                  const EventBatch& batch) {
  call_ingest(transaction, attempt, attempt.number, batch, rows_of(batch),
              batch.fault);
}

std::optional<IngestReply> store_events(Database& database, AttemptId owner,
                                        int source, const EventBatch& batch) {
  auto fault = batch.fault;
  const auto store = [&](const EventRows& rows) {
    return call_ingest(database, owner, source, batch, rows, fault);
  };
  const EventRows rows = rows_of(batch);
  try {
    if (!store(rows)) return std::nullopt;
  } catch (const pqxx::data_exception& error) {
    // As a fault, it does not stand in the way of every later attempt.
    fault = "the database refused its events: " + first_line(error.what());
    if (!store({})) return std::nullopt;
  }
  if (!fault && !batch.may_repeat_points && rows.scores.empty() &&
      rows.examples.empty()) {
    return IngestReply{};
  }
  const auto found = database.exec(
      "SELECT events_fault, warning FROM attempt WHERE job_id = $1 AND number "
      "= $2",
      pqxx::params{owner.job, source});
  if (found.empty()) return std::nullopt;
  IngestReply reply;
  std::tie(reply.fault, reply.warning) =
      found[0].as<std::optional<std::string>, std::optional<std::string>>();
  return reply;
}

std::map<std::string, size_t> stored_offsets(Database& database,
                                             AttemptId attempt) {
  return database
      .rows(R"sql(
          SELECT rank_offsets || jsonb_build_object('', events_offset) AS offsets
          FROM attempt WHERE job_id = $1 AND number = $2)sql",
            pqxx::params{attempt.job, attempt.number})
      .at(0)
      .at("offsets");
}

Json scores_from_examples(Database& database, std::int64_t job) {
  // Exact sums, so that a score does not depend on the order of its examples.
  // They come as text, since a cast fails for one that no double can hold.
  const auto sums =
      database.exec(R"sql(
      SELECT task, split, step, c.key, sum(c.value::numeric)
      FROM example, jsonb_each_text(counts) AS c
      WHERE job_id = $1 AND split_part(c.key, ':', 1) = ANY ($2)
      GROUP BY 1, 2, 3, 4)sql",
                    pqxx::params{kUtf8, job, scored_count_names()});
  std::map<Scope, Counts> totals;
  for (const auto& [task, split, step, name, sum] :
       sums.iter<std::string, std::string, std::int64_t, std::string,
                 std::string>()) {
    totals[{split, task, step}][name] = std::strtod(sum.c_str(), nullptr);
  }
  EventRows rows;
  for (const auto& [scope, counts] : totals)
    rows(ScoresEvent{scope, scores_from_counts(counts)});
  return rows.scores;
}

}  // namespace ablate
