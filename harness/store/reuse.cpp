#include "harness/store/reuse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "harness/system/console.h"

namespace ablate {
namespace {

using Digests = std::map<std::string, std::string>;  // By path.

void add_digests(const InputSet& files, Digests& digests) {
  for (const auto& file : files) digests[file.path] = file.sha256;
}

std::string listed(std::vector<std::string> changes) {
  constexpr size_t kMostNamed = 5;
  if (const size_t count = changes.size(); count > kMostNamed) {
    changes.resize(kMostNamed);
    changes.push_back(fmt::format("and {} more", count - kMostNamed));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

std::vector<std::string> changed_settings(const Json& before,
                                          const Json& after) {
  std::vector<std::string> changes;
  for (const auto& edit : Json::diff(before, after)) {
    auto path = edit["path"].get<std::string>().substr(1);
    std::ranges::replace(path, '/', '.');
    changes.push_back(fmt::format("the setting {} changed", path));
  }
  return changes;
}

/// Compares the files behind a run's old jobs and its new ones. Most runs have
/// the same, so each comparison is made once.
class FileChanges {
 public:
  FileChanges(Database& database, const Submission& submission)
      : database_(database), submission_(submission) {
    for (const auto& job : submission.plan.jobs) jobs_[job.key] = &job;
  }

  const std::vector<std::string>& between(const std::string& old_sets,
                                          const PlannedRun& run) {
    std::set<size_t> new_sets;
    for (const auto& key : run.jobs)
      new_sets.insert(jobs_[key]->inputs.begin(), jobs_[key]->inputs.end());
    const auto [known, fresh] = compared_.try_emplace({old_sets, new_sets});
    if (!fresh) return known->second;
    Digests before;
    Digests after;
    for (const auto& set :
         database_.rows("SELECT files FROM input_set WHERE digest = ANY ($1)",
                        pqxx::params{old_sets})) {
      add_digests(set["files"].get<InputSet>(), before);
    }
    for (const size_t set : new_sets)
      add_digests(submission_.plan.input_sets[set], after);
    for (const auto& [path, digest] : after) {
      const auto old = before.extract(path);
      if (!old || old.mapped() != digest)
        known->second.push_back(name(path) + (old ? " changed" : " is new"));
    }
    for (const auto& entry : before)
      known->second.push_back(name(entry.first) + " is no longer an input");
    return known->second;
  }

 private:
  std::string name(const std::filesystem::path& path) const {
    return submission_.study.display_path(path);
  }

  Database& database_;
  const Submission& submission_;
  std::unordered_map<std::string_view, const Job*> jobs_;
  std::map<std::pair<std::string, std::set<size_t>>, std::vector<std::string>>
      compared_;
};

}  // namespace

CommandHistory command_history(Database& database, const std::string& directory,
                               const std::string& program) {
  // The server's clock may differ from this machine's.
  const auto server_now =
      database.exec("SELECT extract(epoch FROM clock_timestamp())")[0][0]
          .as<double>();
  const double skew = std::chrono::duration<double>(
                          std::chrono::system_clock::now().time_since_epoch())
                          .count() -
                      server_now;
  // The margins cover the file system's coarse clock, and the wait for a
  // heartbeat.
  const auto times =
      database.exec(R"sql(
      SELECT extract(epoch FROM a.started_at) + $3 - 0.05,
        extract(epoch FROM CASE WHEN a.state IN ('running', 'lost')
          THEN least(a.alive_at + '2s', a.finished_at) ELSE a.finished_at END) + $3
      FROM attempt a JOIN job j ON j.id = a.job_id
      WHERE j.launch ->> 'directory' = $1 AND j.launch -> 'payload' -> 'command' ? $2
      ORDER BY a.started_at)sql",
                    pqxx::params{as_valid_text(directory), program, skew});
  CommandHistory history;
  auto& spans = history.running_times;
  for (const auto& [start, end] : times.iter<double, double>()) {
    if (spans.empty() || start > spans.back().second)
      spans.emplace_back(start, end);
    spans.back().second = std::max(spans.back().second, end);
  }
  if (spans.empty()) return history;
  for (const auto row :
       database.exec(R"sql(
           SELECT DISTINCT file ->> 'path' FROM input_set, jsonb_array_elements(files) AS file
           WHERE digest IN (
             SELECT unnest(input_sets) FROM job
             WHERE launch ->> 'directory' = $1 AND launch -> 'payload' -> 'command' ? $2))sql",
                     pqxx::params{as_valid_text(directory), program})) {
    history.former_inputs.emplace(row[0].view());
  }
  return history;
}

Reuse find_reuse(Database& database, const Submission& submission) {
  Reuse reuse;
  std::vector<std::string> keys(submission.plan.jobs.size());
  std::ranges::transform(submission.plan.jobs, keys.begin(), &Job::key);
  for (const auto row : database.exec(R"sql(
           SELECT key FROM job JOIN unnest($1::text[]) AS planned (key) USING (key)
           WHERE state IN ('succeeded', 'diverged'))sql",
                                      pqxx::params{kUtf8, keys})) {
    reuse.finished_jobs.emplace(row[0].view());
  }

  std::unordered_map<std::string_view, const PlannedRun*> unfinished;
  for (size_t i = 0; i < submission.runs.size(); ++i) {
    const auto& run = submission.plan.runs[i];
    const auto is_done = [&](const auto& key) {
      return reuse.finished_jobs.contains(key);
    };
    if (!std::ranges::all_of(run.jobs, is_done))
      unfinished[submission.runs[i].key] = &run;
  }
  if (unfinished.empty()) return reuse;

  FileChanges file_changes(database, submission);
  std::map<std::string, std::int64_t> runs_by_cause;
  const auto succeeded = database.exec(R"sql(
      SELECT r.key, r.settings, ARRAY(
        SELECT DISTINCT unnest(j.input_sets) FROM run_job rj JOIN job j ON j.id = rj.job_id
        WHERE rj.run_id = r.id ORDER BY 1)
      FROM study s JOIN run r ON r.study_id = s.id
      WHERE s.name = $1 AND NOT EXISTS (
        SELECT FROM run_job_state WHERE run_id = r.id AND state NOT IN ('succeeded', 'diverged')))sql",
                                       pqxx::params{submission.study.name});
  for (const auto row : succeeded) {
    const auto run = unfinished.find(row[0].view());
    if (run == unfinished.end()) continue;
    auto causes = changed_settings(Json::parse(row[1].view()),
                                   submission.plan.settings_of(*run->second));
    const auto& files =
        file_changes.between(row[2].as<std::string>(), *run->second);
    causes.insert(causes.end(), files.begin(), files.end());
    if (causes.empty()) {
      causes.emplace_back(
          submission.study.runner == kCommandRunner
              ? "the command changed"
              : "the model's revision or the runner's recipe changed");
    }
    ++runs_by_cause[listed(causes)];
  }
  for (const auto& [cause, runs] : runs_by_cause) {
    reuse.changes.push_back(fmt::format("{} will be done again: {}",
                                        count_of(runs, "finished run"), cause));
  }
  return reuse;
}

}  // namespace ablate
