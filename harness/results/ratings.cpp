#include "harness/results/ratings.h"

#include <fmt/format.h>

#include "harness/database/database.h"
#include "harness/results/read_transaction.h"

namespace ablate {
namespace {

/// The study's criteria in its order, and then those that were rated before it
/// dropped them. None if nothing has been rated.
std::vector<std::string> criteria_to_report(ReadTransaction& snapshot,
                                            std::int64_t study) {
  std::vector<std::string> names;
  for (const auto& [name] : snapshot.query<std::string>(R"sql(
      WITH rated AS (
        SELECT DISTINCT criterion AS name FROM rater a JOIN rating ON rater_id = a.id
        WHERE a.study_id = $1
      ), asked AS (
        SELECT criterion ->> 'name' AS name, place
        FROM study, jsonb_array_elements(criteria) WITH ORDINALITY AS c (criterion, place)
        WHERE id = $1)
      SELECT name FROM asked FULL JOIN rated USING (name)
      WHERE EXISTS (TABLE rated) ORDER BY place, name)sql",
                                                        pqxx::params{study})) {
    names.push_back(name);
  }
  return names;
}

/// The ratings of study $1, and the replies that its version $2 has.
constexpr auto kRatedReplies = R"sql(
    WITH given AS (
      SELECT g.*, a.name AS rater FROM rater a JOIN rating g ON g.rater_id = a.id
      WHERE a.study_id = $1
    ), present AS MATERIALIZED (
      SELECT run_id, job_id, levels, history, reply FROM reply_to_rate WHERE study_id = $2)
    )sql";

}  // namespace

reports::Ratings load_ratings(Database& database,
                              const reports::Results& results) {
  reports::Ratings ratings;
  database.use([&](pqxx::connection& connection) {
    ReadTransaction snapshot(connection);
    ratings.sql = fmt::format(
        "SELECT levels, criterion, avg(score) FROM (\n"
        "  SELECT levels, criterion, avg(score) AS score\n"
        "  FROM ablate.ratings JOIN ablate.runs USING (study, run_id)\n"
        "  WHERE study = {} GROUP BY levels, criterion, task, example) AS "
        "examples\n"
        "GROUP BY levels, criterion ORDER BY levels, criterion;",
        snapshot.quote(results.study));
    const auto ids =
        snapshot.exec(R"sql(
        SELECT s.id, shown.id FROM study s
        JOIN study shown ON s.id IN (shown.id, shown.version_of)
        WHERE s.name = $1 AND shown.version = $2)sql",
                      pqxx::params{results.study, results.version});
    if (ids.empty()) return;
    const auto study = ids[0][0].as<std::int64_t>();
    const auto version = ids[0][1].as<std::int64_t>();
    ratings.criteria = criteria_to_report(snapshot, study);
    // Without a rating, the outputs need not be read at all.
    if (ratings.criteria.empty()) return;

    // Replies that were shown as one count as one towards agreement.
    for (const auto& [run, rater, history, reply, criterion, score] :
         snapshot.query<std::int64_t, std::string, std::string, std::string,
                        std::string, double>(kRatedReplies + std::string(R"sql(
        SELECT DISTINCT ON (levels, reply, rater, criterion) run_id, rater, history,
          coalesce(min(shown_as) OVER (PARTITION BY reply), reply), criterion, score
        FROM given JOIN present USING (reply)
        ORDER BY levels, reply, rater, criterion, run_id)sql"),
                                             pqxx::params{study, version})) {
      ratings.given.push_back({run, rater, history, reply, criterion, score});
    }

    const LevelIndex index(results.axes);
    for (const auto& [levels, seed, shown_in, criterion, mean, scores] :
         snapshot.query<std::string_view, std::int64_t, int, std::string,
                        double, size_t>(
             kRatedReplies + std::string(R"sql(
        SELECT levels, seed, version, criterion, avg(mean), sum(scores) FROM (
          SELECT r.levels, r.seed, r.version, criterion, avg(score) AS mean, count(*) AS scores
          FROM given JOIN shown_reply USING (reply) JOIN shown_run r ON r.id = shown_run_id
          WHERE r.study_id = $1 AND r.version <= $3 AND NOT EXISTS (
            SELECT FROM present p
            WHERE p.reply = given.reply AND (p.levels = r.levels OR p.job_id = r.job_id))
          GROUP BY 1, 2, 3, 4, reply) AS replies
        GROUP BY 1, 2, 3, 4 ORDER BY version, levels, seed)sql"),
             pqxx::params{study, version, results.version})) {
      ratings.earlier.push_back({index(Json::parse(levels)), seed, shown_in,
                                 criterion, mean, scores});
    }
  });
  return ratings;
}

}  // namespace ablate
