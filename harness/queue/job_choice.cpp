#include "harness/queue/job_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/study/command_line.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

/// 0.1.0 wrote numbers in a spelling of its own, which `identity` mostly has.
bool is_same_command(const std::vector<std::string>& then,
                     const CommandLine& now) {
  if (then.size() != now.arguments.size()) return false;
  for (size_t i = 0; i < then.size(); ++i) {
    if (then[i] != now.arguments[i] && then[i] != now.identity.at(i))
      return false;
  }
  return true;
}

/// The keys of 0.1.0 took in files that it chose by their names, so its jobs
/// are recognised by the runs that have them.
void recognise_released_jobs(Database& database, const Submission& submission,
                             KnownWork& known) {
  std::map<size_t, std::int64_t> runs;
  for (size_t i = 0; i < submission.runs.size(); ++i) {
    const auto run = known.runs.find(submission.runs[i].key);
    if (run != known.runs.end() &&
        known.jobs.at(run->second.jobs[0]).snapshot.empty()) {
      runs[i] = run->second.id;
    }
  }
  const auto& plan = submission.plan;
  for (const auto& [place, settings] : stored_settings(database, runs)) {
    const auto& run = submission.runs[place];
    auto& job = known.jobs.at(known.runs.at(run.key).jobs[0]);
    const auto stored = database.exec(
        "SELECT coalesce(launch #> '{payload, command}', '[]') FROM job "
        "WHERE id = $1",
        pqxx::params{job.id});
    if (settings == plan.settings_of(plan.runs[place]) &&
        is_same_command(
            Json::parse(stored[0][0].view()),
            command_line(submission.study, submission.grid.cells[run.cell],
                         run.seed))) {
      job.recipe = plan.runs[place].jobs.at(0);
    }
  }
}

/// A result before work in progress, the study's own before another's.
bool is_preferred(const KnownJob* one, const KnownJob* other) {
  const auto rank = [](const KnownJob* job) {
    return std::tuple(job->has_result(), job->in_this_study, job->id);
  };
  return rank(one) > rank(other);
}

bool can_stand_for(const KnownJob& job, JobChoice& chosen,
                   CommandInputs* inputs) {
  if (job.redone && !job.in_this_study) return false;
  if (job.needs != chosen.needs) return false;
  if (!inputs) return true;
  if (job.has_result()) return inputs->changes_since(job).empty();
  if (job.started && !inputs->changes_since(job).empty()) return false;
  chosen.stays_on_its_snapshot = inputs->can_stay_on_its_snapshot(job);
  // Another study's job goes on running on what that study submitted.
  return chosen.stays_on_its_snapshot ||
         (job.in_this_study && !job.wanted_elsewhere);
}

}  // namespace

std::map<size_t, Json> stored_settings(
    Database& database, const std::map<size_t, std::int64_t>& runs) {
  std::map<size_t, Json> settings;
  if (runs.empty()) return settings;
  std::vector<size_t> places;
  std::vector<std::int64_t> ids;
  for (const auto& [place, id] : runs) {
    places.push_back(place);
    ids.push_back(id);
  }
  const auto rows = database.exec(R"sql(
      SELECT place, settings FROM unnest($1::bigint[], $2::bigint[]) AS asked (place, id)
      JOIN run USING (id))sql",
                                  pqxx::params{kUtf8, places, ids});
  for (const auto& [place, text] : rows.iter<size_t, std::string_view>())
    settings[place] = Json::parse(text);
  return settings;
}

JobsByRecipe jobs_by_recipe(const KnownWork& known) {
  JobsByRecipe by_recipe;
  for (const auto& [id, job] : known.jobs)
    by_recipe[job.recipe].push_back(&job);
  for (auto& [recipe, jobs] : by_recipe) std::ranges::sort(jobs, is_preferred);
  return by_recipe;
}

JobChoice choose_job_after(const Job& planned, std::vector<std::string> needs,
                           const JobsByRecipe& known, CommandInputs* inputs) {
  JobChoice chosen{.key = planned.key, .needs = std::move(needs)};
  const auto candidates = known.find(planned.key);
  if (candidates == known.end()) return chosen;
  const auto& jobs = candidates->second;
  const auto found = std::ranges::find_if(jobs, [&](const KnownJob* job) {
    return can_stand_for(*job, chosen, inputs);
  });
  if (found != jobs.end()) chosen.known = *found;
  chosen.key = chosen.known ? chosen.known->key : random_hex(32);
  return chosen;
}

std::vector<JobChoice> choose_jobs(Database& database,
                                   const Submission& submission,
                                   KnownWork& known, CommandInputs* inputs) {
  if (inputs) recognise_released_jobs(database, submission, known);
  const auto by_recipe = jobs_by_recipe(known);
  std::vector<JobChoice> all(submission.plan.jobs.size());
  std::unordered_map<std::string_view, std::string_view> keys;
  for (size_t i = 0; const auto& planned : submission.plan.jobs) {
    std::vector<std::string> needs;
    needs.reserve(planned.needs.size());
    for (const auto& needed : planned.needs)
      needs.emplace_back(keys.at(needed));
    auto& chosen = all[i++] =
        choose_job_after(planned, std::move(needs), by_recipe, inputs);
    keys[planned.key] = chosen.key;
  }
  return all;
}

}  // namespace ablate
