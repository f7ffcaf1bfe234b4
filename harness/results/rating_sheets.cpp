#include "harness/results/rating_sheets.h"

#include "harness/database/database.h"
#include "harness/database/not_found.h"

namespace ablate {
namespace {

constexpr size_t kMostRepliesOnSheet = 16;

/// For rater $1, with key $2 and $3 replies a sheet: how far they are, and the
/// replies of their next sheet. Everything is read at one moment.
///
/// Replies are shown together if they are to one example. Cells may word its
/// prompt differently, so the same id with the same gold and `by` levels is
/// enough, as is the same id with the same prompt. All raters get the examples
/// in one order, so that their ratings overlap.
constexpr auto kNextSheet = R"sql(
    WITH own AS (
      SELECT s.* FROM study s JOIN rater a ON a.study_id = s.id WHERE a.id = $1
    ), kept AS MATERIALIZED (
      SELECT run_id FROM tuned_runs($4) WHERE selected
    ), reply AS (
      SELECT p.*, own.version,
        min(history) OVER (PARTITION BY task, example, md5(gold),
          ARRAY(SELECT p.levels -> axis FROM unnest(own.by_axes) AS axis)) AS alike,
        NOT EXISTS (
          SELECT criterion ->> 'name' FROM jsonb_array_elements(own.criteria) AS criterion
          EXCEPT SELECT criterion FROM rating g WHERE (g.rater_id, g.reply) = ($1, p.reply)
        ) AS rated
      FROM own, reply_to_rate p
      WHERE p.study_id = $4 AND p.offered AND p.run_id IN (TABLE kept)
    ), grouped AS (
      SELECT *, min(alike) OVER (PARTITION BY history) AS conversation FROM reply
    ), shuffled AS (
      SELECT *, dense_rank() OVER (
        PARTITION BY conversation ORDER BY md5($2 || conversation || output)) AS place
      FROM grouped
    ), counted AS (
      SELECT *, max(place) OVER (PARTITION BY conversation) AS outputs FROM shuffled
    ), sheeted AS MATERIALIZED (
      -- In even parts, so that no reply is left to be shown alone.
      SELECT *, (place - 1) * ((outputs + $3 - 1) / $3) / outputs AS part FROM counted
    ), scored AS (
      SELECT task, example, criteria, saved_at = max(saved_at) OVER () AS latest, ARRAY(
        SELECT DISTINCT shown #>> '{}' FROM jsonb_path_query(outputs, '$[*].replies[*]') AS shown
        ORDER BY 1) AS replies
      FROM rating_sheet WHERE rater_id = $1 AND saved_at IS NOT NULL
    ), reopened AS (
      -- An example that is gone is explained only until the rater scores another.
      SELECT * FROM scored
      WHERE (task, example) IN (SELECT task, example FROM sheeted WHERE NOT rated)
        OR latest AND (task, example) NOT IN (SELECT task, example FROM sheeted))
    SELECT (SELECT criteria FROM own) AS criteria,
      (SELECT count(DISTINCT conversation) FROM sheeted) AS conversations,
      (SELECT count(DISTINCT conversation) FROM sheeted WHERE NOT rated) AS unfinished,
      EXISTS (SELECT FROM run_to_rate
              WHERE study_id = $4 AND offered AND state <> 'succeeded') AS more_to_come,
      EXISTS (SELECT replies FROM reopened EXCEPT
              SELECT array_agg(DISTINCT reply ORDER BY reply) FROM sheeted
              GROUP BY conversation, part) AS replies_changed,
      EXISTS (SELECT FROM reopened, own
              WHERE NOT jsonb_path_query_array(reopened.criteria, '$[*].name')
                @> jsonb_path_query_array(own.criteria, '$[*].name')) AS criteria_changed,
      ARRAY(
        SELECT json_build_object('place', place, 'task', task, 'example', example,
          'input', input, 'output', output, 'reply', reply, 'job_id', job_id,
          'levels', levels, 'seed', seed, 'version', version)
        FROM sheeted WHERE (conversation, part) = (
          SELECT conversation, part FROM sheeted WHERE NOT rated ORDER BY 1, 2 LIMIT 1)
      ) AS replies)sql";

/// Stores a sheet of the replies $4 for rater $1 of study $2, on the criteria
/// $3, and notes the runs that they came from.
constexpr auto kStoreSheet = R"sql(
    WITH shown AS (
      SELECT * FROM jsonb_to_recordset($4) AS given (place integer, task text, example text,
        input text, output text, reply text, job_id bigint, levels jsonb, seed bigint,
        version integer)
    ), run AS (
      INSERT INTO shown_run (study_id, job_id, levels, seed, version)
      SELECT DISTINCT $2::bigint, job_id, levels, seed, version FROM shown ORDER BY 2, 3, 4
      ON CONFLICT (study_id, job_id, seed, md5(levels::text))
        DO UPDATE SET version = shown_run.version
      RETURNING *
    ), source AS (
      INSERT INTO shown_reply (shown_run_id, reply)
      SELECT run.id, reply FROM shown JOIN run USING (job_id, levels, seed)
      ON CONFLICT DO NOTHING)
    INSERT INTO rating_sheet (rater_id, task, example, prompts, criteria, outputs)
    SELECT $1, min(task), min(example),
      to_jsonb(ARRAY(SELECT input FROM shown WHERE input <> ''
                     GROUP BY input ORDER BY length(input), input)),
      $3, to_jsonb(ARRAY(
        SELECT jsonb_build_object('output', output, 'replies', array_agg(DISTINCT reply))
        FROM shown GROUP BY place, output ORDER BY place))
    FROM shown
    ON CONFLICT (rater_id, md5(criteria::text || outputs::text))
      DO UPDATE SET saved_at = rating_sheet.saved_at
    RETURNING id)sql";

}  // namespace

RatingWork RatingSheets::work(bool make_next) const {
  const auto study = database_.exec("SELECT study_id FROM rater WHERE id = $1",
                                    pqxx::params{rater_.id});
  if (study.empty()) throw NotFound("This link is no longer valid.");
  const auto study_id = study[0][0].as<std::int64_t>();
  const Json found = database_.rows(
      kNextSheet,
      pqxx::params{rater_.id, rater_.key, kMostRepliesOnSheet, study_id})[0];
  RatingWork work{
      found["conversations"],
      found["conversations"].get<size_t>() - found["unfinished"].get<size_t>(),
      found["more_to_come"], found["replies_changed"],
      found["criteria_changed"]};
  if (make_next && !found["replies"].empty()) {
    work.next_sheet =
        database_
            .exec(kStoreSheet,
                  pqxx::params{rater_.id, study_id, to_text(found["criteria"]),
                               to_text(found["replies"])})[0][0]
            .as<std::int64_t>();
  }
  return work;
}

std::vector<SavedSheet> RatingSheets::saved() const {
  const auto rows = database_.exec(R"sql(
      SELECT id, left(coalesce(prompts ->> 0, outputs -> 0 ->> 'output'), 200)
      FROM rating_sheet WHERE rater_id = $1 AND saved_at IS NOT NULL
      ORDER BY saved_at, id)sql",
                                   pqxx::params{rater_.id});
  std::vector<SavedSheet> sheets;
  for (const auto& [id, opening] : rows.iter<std::int64_t, std::string>())
    sheets.push_back({id, opening});
  return sheets;
}

RatingSheet RatingSheets::load(std::int64_t id) const {
  const Json found = database_.rows(R"sql(
      SELECT prompts, criteria, jsonb_path_query_array(outputs, '$[*].output') AS outputs,
        ARRAY(
          SELECT to_jsonb(ARRAY(
            SELECT coalesce((
              SELECT score FROM rating g
              WHERE g.rater_id = $2 AND g.criterion = asked ->> 'name'
                AND g.reply = ANY (ARRAY(SELECT jsonb_array_elements_text(shown -> 'replies')))
              ORDER BY rated_at DESC LIMIT 1), 0)
            FROM jsonb_array_elements(criteria) WITH ORDINALITY AS c (asked, turn) ORDER BY turn))
          FROM jsonb_array_elements(outputs) WITH ORDINALITY AS o (shown, place) ORDER BY place
        ) AS scores
      FROM rating_sheet WHERE id = $1 AND rater_id = $2)sql",
                                    pqxx::params{id, rater_.id});
  if (found.empty())
    throw NotFound("You have no such page. Open your link again.");
  RatingSheet sheet{.id = id};
  found[0]["prompts"].get_to(sheet.prompts);
  sheet.criteria = found[0]["criteria"];
  found[0]["outputs"].get_to(sheet.outputs);
  found[0]["scores"].get_to(sheet.scores);
  return sheet;
}

void RatingSheets::store(const RatingSheet& sheet,
                         const std::vector<GivenScore>& scores) const {
  if (scores.empty()) return;
  database_.transact([&](pqxx::work& transaction) {
    // The lock keeps the study from being deleted under these scores.
    if (transaction
            .exec(
                "UPDATE rating_sheet SET saved_at = coalesce(saved_at, now()) "
                "WHERE id = $1",
                pqxx::params{sheet.id})
            .affected_rows() == 0) {
      throw NotFound("This link is no longer valid, and nothing was saved.");
    }
    auto given = Json::array();
    for (const GivenScore& score : scores) {
      given.push_back({{"output", score.output},
                       {"criterion", score.criterion},
                       {"score", score.score}});
    }
    transaction.exec(R"sql(
          INSERT INTO rating (rater_id, reply, criterion, question, score, task, example,
            output, shown_as)
          SELECT s.rater_id, reply, s.criteria -> g.criterion ->> 'name',
            s.criteria -> g.criterion ->> 'question', g.score, s.task, s.example,
            s.outputs -> g.output ->> 'output', s.outputs -> g.output -> 'replies' ->> 0
          FROM rating_sheet s,
            jsonb_to_recordset($2) AS g (output integer, criterion integer, score smallint),
            jsonb_array_elements_text(s.outputs -> g.output -> 'replies') AS reply
          WHERE s.id = $1
          ON CONFLICT (rater_id, reply, criterion) DO UPDATE
            SET score = excluded.score, question = excluded.question, rated_at = now()
            WHERE rating.score <> excluded.score)sql",
                     pqxx::params{sheet.id, to_text(given)});
  });
}

}  // namespace ablate
