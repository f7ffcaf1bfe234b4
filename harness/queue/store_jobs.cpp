#include <fmt/format.h>

#include <algorithm>

#include "common/digest.h"
#include "harness/queue/input_sets.h"
#include "harness/queue/job_needs.h"
#include "harness/queue/store_plan.h"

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

/// Copies jobs into `job`, or a table like it.
class JobCopier {
 public:
  JobCopier(pqxx::work& transaction, const Submission& submission,
            const Reuse& reuse, CommandInputs* inputs)
      : transaction_(transaction),
        submission_(submission),
        reuse_(reuse),
        sets_(store_input_sets(transaction, submission.plan)),
        parts_(store_parts(transaction, submission.plan)),
        launch_(submission.launch()) {
    if (inputs) snapshot_ = inputs->snapshot().name();
    if (!submission.study.inputs) return;
    const auto store = [&](const StoredObservations& listed) {
      return Listed{store_input_set(transaction, listed.files),
                    store_input_set(transaction, listed.lookups)};
    };
    listed_ = store(inputs->listed(false));
    if (submission.study.evaluation)
      listed_for_evaluation_ = store(inputs->listed(true));
  }

  void copy(std::string_view table, const std::vector<size_t>& places,
            const std::vector<std::int64_t>& ids, std::int64_t first_place) {
    auto stream = pqxx::stream_to::raw_table(transaction_, table, R"sql(
        id, place, key, recipe, kind, subject, launch, parts, needs, input_sets, lookups,
        scored, cpus, gpus, device, memory, memory_estimated, precision, work, retries)sql");
    const auto& study = submission_.study;
    for (auto turn = first_place; const size_t place : places) {
      const auto& job = submission_.plan.jobs[place];
      const auto& choice = reuse_.jobs[place];
      const auto needs = needs_of(study, job);
      for (const auto& [name, bytes] :
           {std::pair{"gpu_memory", needs.gpu_memory},
            {"gpu_share", needs.gpu_share}}) {
        launch_.erase(name);
        if (bytes > 0) launch_[name] = bytes;
      }
      launch_["payload"] = job.payload;
      launch_["snapshot"] = choice.known && choice.stays_on_its_snapshot
                                ? choice.known->snapshot
                                : snapshot_;
      auto sets = names_at(sets_, job.inputs);
      const auto& listed = job.needs.empty() ? listed_ : listed_for_evaluation_;
      if (listed.files) sets = {*listed.files};
      stream.write_values(ids[place], turn++, choice.key, job.key, job.kind,
                          job.subject, to_text(launch_),
                          names_at(parts_, job.parts), choice.needs, sets,
                          listed.lookups, job.scored, needs.cpus, needs.gpus,
                          needs.device, needs.memory, needs.memory_estimated,
                          job.precision, job.work, study.retries);
    }
    stream.complete();
  }

  /// From now on a command that 0.1.0 finished is checked like any other.
  void adopt(size_t place, CommandInputs& inputs) {
    const auto& job = *reuse_.jobs[place].known;
    transaction_.exec(
        R"sql(
        UPDATE job SET recipe = $2, lookups = $3,
          input_sets = CASE WHEN $4::text IS NULL THEN input_sets ELSE ARRAY[$4] END,
          launch = launch || jsonb_build_object('snapshot', $5::text,
            'lists_inputs', $4 IS NOT NULL, 'isolate', $6::boolean)
        WHERE id = $1)sql",
        pqxx::params{job.id, job.recipe,
                     listed_.lookups ? *listed_.lookups
                                     : store_input_set(transaction_,
                                                       inputs.older_files(job)),
                     listed_.files, snapshot_, submission_.study.isolate});
  }

 private:
  /// The input sets of what a study lists under `inputs`.
  struct Listed {
    std::optional<std::string> files;
    std::optional<std::string> lookups;
  };

  pqxx::work& transaction_;
  const Submission& submission_;
  const Reuse& reuse_;
  std::vector<std::string> sets_;
  std::vector<std::string> parts_;
  Json launch_;
  std::string snapshot_;
  Listed listed_;
  Listed listed_for_evaluation_;
};

void update_jobs(pqxx::work& transaction) {
  const auto columns_of = [](std::string_view row) {
    return fmt::format(
        "({0}recipe, {0}launch, {0}parts, {0}input_sets, {0}lookups, {0}cpus, "
        "{0}gpus, {0}device, "
        "{0}memory, {0}memory_estimated, {0}retries)",
        row);
  };
  transaction.exec(fmt::format(R"sql(
      ANALYZE replanned_job (id);
      UPDATE job SET {0} = {1} FROM replanned_job p
      WHERE job.id = p.id AND job.state NOT IN ('succeeded', 'diverged')
        AND {2} IS DISTINCT FROM {1})sql",
                               columns_of(""), columns_of("p."),
                               columns_of("job.")));
}

}  // namespace

std::vector<std::int64_t> store_jobs(pqxx::work& transaction,
                                     const Submission& submission,
                                     const Reuse& reuse,
                                     CommandInputs* inputs) {
  JobCopier copier(transaction, submission, reuse, inputs);
  std::vector<std::int64_t> ids(reuse.jobs.size());
  std::vector<size_t> fresh;
  // A job with a result keeps the record of how it was made.
  std::vector<size_t> unfinished;
  for (const size_t place : submission.start_order()) {
    const auto* known = reuse.jobs[place].known;
    if (!reuse.jobs[place].needed) continue;
    if (!known) {
      fresh.push_back(place);
      continue;
    }
    ids[place] = known->id;
    if (!known->has_result()) {
      unfinished.push_back(place);
    } else if (inputs && known->snapshot.empty()) {
      copier.adopt(place, *inputs);
    }
  }
  auto id = reserve_numbers(transaction, "job_id_seq", fresh.size());
  for (const size_t place : fresh) ids[place] = id++;
  copier.copy("job", fresh, ids,
              reserve_numbers(transaction, "queue_place", fresh.size()));
  if (unfinished.empty()) return ids;

  transaction.exec(
      "CREATE TEMPORARY TABLE replanned_job (LIKE job INCLUDING DEFAULTS) "
      "ON COMMIT DROP");
  copier.copy("replanned_job", unfinished, ids, 0);
  update_jobs(transaction);
  return ids;
}

}  // namespace ablate
