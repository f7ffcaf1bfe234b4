#include <fmt/format.h>

#include <algorithm>

#include "harness/store/store_plan.h"
#include "schema/digest.h"

namespace ablate {
namespace {

std::vector<std::string> store_input_sets(pqxx::work& transaction,
                                          const Plan& plan) {
  std::vector<std::string> digests;
  std::vector<std::string> files;
  for (const auto& set : plan.input_sets) {
    digests.push_back(digest_of(set));
    files.push_back(to_text(set));
  }
  transaction.exec(R"sql(
      INSERT INTO input_set
      SELECT DISTINCT ON (digest) * FROM unnest($1::text[], $2::jsonb[]) AS given (digest, files)
      ON CONFLICT (digest) DO UPDATE SET files = excluded.files)sql",
                   pqxx::params{kUtf8, digests, files});
  return digests;
}

/// Returns a name for each of the plan's parts that some job has.
std::vector<std::string> store_parts(pqxx::work& transaction,
                                     const Plan& plan) {
  std::vector<std::string> names(plan.parts.size());
  std::vector<std::string_view> used;
  std::vector<std::string> contents;
  for (const auto& job : plan.jobs) {
    for (const size_t part : job.parts) {
      if (!names.at(part).empty()) continue;
      contents.push_back(to_text(plan.parts[part]));
      used.emplace_back(names[part] = sha256(contents.back()).substr(0, 32));
    }
  }
  transaction.exec(R"sql(
      INSERT INTO payload_part SELECT * FROM unnest($1::text[], $2::jsonb[])
      ON CONFLICT DO NOTHING)sql",
                   pqxx::params{kUtf8, used, contents});
  return names;
}

std::vector<std::string_view> names_at(const std::vector<std::string>& names,
                                       const std::vector<size_t>& places) {
  std::vector<std::string_view> found;
  found.reserve(places.size());
  for (const size_t place : places) found.emplace_back(names.at(place));
  return found;
}

/// The built-in runner computes on one device, and by default on one core.
struct Needs {
  std::optional<int> cpus;
  std::optional<int> gpus;  // Absent: one where a worker has any.
  std::string device;

  Needs(const Study& study, const Job& job)
      : cpus(study.resources.cpus), gpus(study.resources.gpus) {
    if (study.runner == kCommandRunner) return;
    cpus = cpus.value_or(1);
    device = job.device.empty() ? "auto" : job.device;
    if (device == "auto" && gpus) device = *gpus > 0 ? "cuda" : "cpu";
    if (device != "auto") gpus = device == "cuda" ? 1 : 0;
  }
};

/// Copies jobs into `job`, or a table like it.
class JobCopier {
 public:
  JobCopier(pqxx::work& transaction, const Submission& submission)
      : transaction_(transaction),
        study_(submission.study),
        sets_(store_input_sets(transaction, submission.plan)),
        parts_(store_parts(transaction, submission.plan)),
        launch_(submission.launch()) {}

  void copy(std::string_view table, const std::vector<const Job*>& jobs,
            const StoredJobs& stored, std::int64_t first_place) {
    auto stream = pqxx::stream_to::raw_table(transaction_, table, R"sql(
        id, place, key, kind, subject, launch, parts, needs, input_sets, scored,
        cpus, gpus, device, memory, memory_estimated, precision, work, retries)sql");
    const bool estimated = study_.resources.memory == 0;
    for (auto place = first_place; const Job* job : jobs) {
      const Needs needs(study_, *job);
      launch_["payload"] = job->payload;
      stream.write_values(stored.by_key.at(job->key).id, place++, job->key,
                          job->kind, job->subject, to_text(launch_),
                          names_at(parts_, job->parts), job->needs,
                          names_at(sets_, job->inputs), job->scored, needs.cpus,
                          needs.gpus, needs.device,
                          estimated ? job->memory : study_.resources.memory,
                          estimated, job->precision, job->work, study_.retries);
    }
    stream.complete();
  }

 private:
  pqxx::work& transaction_;
  const Study& study_;
  std::vector<std::string> sets_;
  std::vector<std::string> parts_;
  Json launch_;
};

void update_jobs(pqxx::work& transaction) {
  const auto columns_of = [](std::string_view row) {
    return fmt::format(
        "({0}launch, {0}parts, {0}input_sets, {0}cpus, {0}gpus, {0}device, "
        "{0}memory, {0}memory_estimated, {0}retries)",
        row);
  };
  transaction.exec(fmt::format(R"sql(
      ANALYZE replanned_job (id);
      UPDATE job SET {0} = {1} FROM replanned_job p
      WHERE job.id = p.id AND {2} IS DISTINCT FROM {1})sql",
                               columns_of(""), columns_of("p."),
                               columns_of("job.")));
}

}  // namespace

StoredJobs store_jobs(pqxx::work& transaction, const Submission& submission) {
  const auto& jobs = submission.plan.jobs;
  StoredJobs stored;
  stored.by_key.reserve(jobs.size());
  std::vector<std::string_view> keys(jobs.size());
  std::ranges::transform(jobs, keys.begin(), &Job::key);
  // A job with a result keeps the record of how it was made.
  std::vector<const Job*> unfinished;
  const auto known = transaction.exec(R"sql(
      SELECT turn - 1, id, state IN ('succeeded', 'diverged')
      FROM job JOIN unnest($1::text[]) WITH ORDINALITY AS planned (key, turn) USING (key))sql",
                                      pqxx::params{kUtf8, keys});
  for (const auto& [position, id, finished] :
       known.iter<size_t, std::int64_t, bool>()) {
    stored.by_key[keys[position]] = {id, true};
    stored.any_known = true;
    if (!finished) unfinished.push_back(&jobs[position]);
  }

  std::vector<const Job*> fresh;
  for (const size_t position : submission.start_order()) {
    if (!stored.by_key.contains(keys[position]))
      fresh.push_back(&jobs[position]);
  }
  auto id = reserve_numbers(transaction, "job_id_seq", fresh.size());
  for (const Job* job : fresh) stored.by_key[job->key] = {id++};
  JobCopier copier(transaction, submission);
  copier.copy("job", fresh, stored,
              reserve_numbers(transaction, "queue_place", fresh.size()));
  if (unfinished.empty()) return stored;

  transaction.exec(
      "CREATE TEMPORARY TABLE replanned_job (LIKE job INCLUDING DEFAULTS) "
      "ON COMMIT DROP");
  copier.copy("replanned_job", unfinished, stored, 0);
  update_jobs(transaction);
  return stored;
}

}  // namespace ablate
