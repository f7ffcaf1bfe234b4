#include "harness/queue/known_work.h"

#include <algorithm>
#include <ranges>

namespace ablate {
namespace {

/// Keys and digests hold no spaces.
std::vector<std::string> split_at_spaces(std::string_view text) {
  std::vector<std::string> words;
  for (const auto word : std::views::split(text, ' '))
    words.emplace_back(word.begin(), word.end());
  return words;
}

void load_runs_of(pqxx::work& transaction, const std::string& study,
                  KnownWork& known) {
  const auto rows = transaction.exec(R"sql(
      SELECT r.key, r.id, r.current, r.reserved, coalesce(r.accepted_digest, ''), job_id,
        r.pruned IS NOT NULL
      FROM study s JOIN run r ON r.study_id = s.id JOIN run_job ON run_id = r.id
      WHERE s.name = $1 ORDER BY job_id)sql",
                                     pqxx::params{study});
  for (const auto& [key, id, current, reserved, accepted, job, pruned] :
       rows.iter<std::string, std::int64_t, bool, bool, std::string,
                 std::int64_t, bool>()) {
    auto& run = known.runs[key];
    run.id = id;
    run.current = current;
    run.reserved = reserved;
    run.accepted_digest = accepted;
    if (known.jobs.at(job).is_evaluation()) {
      run.evaluation = job;
    } else {
      run.jobs.push_back(job);
    }
    known.jobs.at(job).in_this_study = true;
    known.jobs.at(job).pruned = pruned;
  }
}

void load_jobs_for(pqxx::work& transaction, const std::string& study,
                   const std::vector<Job>& planned, KnownWork& known) {
  std::vector<std::string_view> recipes(planned.size());
  std::ranges::transform(planned, recipes.begin(), &Job::key);
  const auto rows = transaction.exec(
      R"sql(
      SELECT id, key, recipe, state, array_to_string(needs, ' '),
        attempt > discarded_attempts, redone,
        state NOT IN ('succeeded', 'diverged') AND EXISTS (
          SELECT FROM wanted_job w JOIN study s ON s.id = w.study_id
          WHERE w.job_id = job.id AND s.name <> $1),
        array_to_string(input_sets, ' '), coalesce(lookups, ''),
        launch ->> 'directory', coalesce(launch ->> 'snapshot', ''),
        launch @> '{"lists_inputs": true}', coalesce(launch -> 'collect', 'null')
      FROM job WHERE id IN (
        SELECT id FROM job JOIN unnest($2::text[]) AS planned (recipe) USING (recipe)
        UNION
        SELECT job_id FROM study s JOIN run r ON r.study_id = s.id
        JOIN run_job ON run_id = r.id WHERE s.name = $1))sql",
      pqxx::params{kUtf8, study, recipes});
  for (const auto row : rows) {
    auto& job = known.jobs[row[0].as<std::int64_t>()];
    job.id = row[0].as<std::int64_t>();
    job.key = row[1].view();
    job.recipe = row[2].view();
    job.state = row[3].view();
    job.needs = split_at_spaces(row[4].view());
    job.started = row[5].as<bool>();
    job.redone = row[6].as<bool>();
    job.wanted_elsewhere = row[7].as<bool>();
    job.input_sets = split_at_spaces(row[8].view());
    job.lookups = row[9].view();
    job.directory = row[10].view();
    job.snapshot = row[11].view();
    job.lists_inputs = row[12].as<bool>();
    job.collect = Json::parse(row[13].view());
  }
}

}  // namespace

std::string work_stamp(pqxx::transaction_base& transaction,
                       const std::string& study) {
  return transaction.query_value<std::string>(R"sql(
      SELECT concat_ws(' ', count(*), max(id), (SELECT version FROM study WHERE name = $1))
      FROM job)sql",
                                              pqxx::params{study});
}

KnownWork load_known_work(Database& database, const std::string& study,
                          const std::vector<Job>& planned) {
  KnownWork known;
  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    known.stamp = work_stamp(transaction, study);
    load_jobs_for(transaction, study, planned, known);
    load_runs_of(transaction, study, known);
  });
  return known;
}

}  // namespace ablate
