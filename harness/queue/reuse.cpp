#include "harness/queue/reuse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "common/digest.h"
#include "harness/queue/input_sets.h"
#include "harness/queue/job_choice.h"
#include "harness/study/evaluation.h"
#include "harness/system/console.h"

namespace ablate {
namespace {

/// Why a run is out of date.
struct Change {
  std::string text;
  std::string digest;  // Of how things are now.
};

Change summed_up(const std::vector<Difference>& differences) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> named;
  std::string all;
  for (const auto& [text, now] : differences) {
    if (named.size() < kMostNamed) named.push_back(text);
    all.append(text).append(now).push_back('\0');
  }
  if (differences.size() > kMostNamed)
    named.push_back(
        fmt::format("and {} more", differences.size() - kMostNamed));
  return {as_valid_text(fmt::format("{}", fmt::join(named, ", "))),
          sha256(all)};
}

/// Of those that the training is told.
std::vector<Difference> changed_settings(const Study& study, const Json& before,
                                         const Json& after) {
  std::vector<Difference> changes;
  for (const auto& edit : Json::diff(before, after)) {
    auto path = edit["path"].get<std::string>().substr(1);
    std::ranges::replace(path, '/', '.');
    if (!is_evaluations_own(study, path))
      changes.push_back({fmt::format("the setting {} changed", path)});
  }
  return changes;
}

/// Finds the files that differ between a run's old jobs and its planned ones.
/// Most runs have the same, so each comparison is made once.
class FileChanges {
 public:
  FileChanges(Database& database, const Submission& submission,
              const KnownWork& known, CommandInputs* inputs)
      : database_(database),
        submission_(submission),
        known_(known),
        inputs_(inputs) {}

  Change of(const RunChoice& run) {
    if (inputs_) return of_command(run);
    std::set<std::string> old_sets;
    std::set<size_t> new_sets;
    for (const auto id : run.known->jobs) {
      const auto& sets = known_.jobs.at(id).input_sets;
      old_sets.insert(sets.begin(), sets.end());
    }
    for (const size_t place : run.jobs) {
      const auto& sets = submission_.plan.jobs[place].inputs;
      new_sets.insert(sets.begin(), sets.end());
    }
    const auto [compared, fresh] = compared_.try_emplace({old_sets, new_sets});
    if (fresh) compared->second = between(old_sets, new_sets);
    return compared->second;
  }

 private:
  std::vector<Difference> in_recipe(const KnownJob& job,
                                    const Job& planned) const {
    std::vector<Difference> found;
    if (job.recipe == planned.key) return found;
    const Json& collect = submission_.study.collect;
    if (job.collect == collect ||
        database_
            .exec("SELECT FROM job WHERE id = $1 AND launch -> 'payload' -> "
                  "'command' = $2::jsonb",
                  pqxx::params{job.id, to_text(planned.payload["command"])})
            .empty()) {
      found.push_back({"the command changed"});
    }
    if (job.collect == collect) return found;
    const bool in_both = !job.collect.is_null() && !collect.is_null();
    if (!in_both || job.collect["from"] != collect["from"])
      found.push_back({"'collect' changed"});
    if (in_both && job.collect["splits"] != collect["splits"])
      found.push_back({"'splits' changed"});
    return found;
  }

  Change of_command(const RunChoice& run) {
    const auto& job = known_.jobs.at(run.known->jobs[0]);
    auto found = in_recipe(job, submission_.plan.jobs[run.jobs[0]]);
    if (!job.started) return summed_up(found);
    const auto& files = inputs_->changes_since(job);
    if (found.empty() && job.has_result()) {
      const auto [summed, fresh] = summed_.try_emplace(&files);
      if (fresh) summed->second = summed_up(files);
      return summed->second;
    }
    found.insert(found.end(), files.begin(), files.end());
    return summed_up(found);
  }

  Change between(const std::set<std::string>& old_sets,
                 const std::set<size_t>& new_sets) const {
    std::map<std::string, std::string> before;
    std::map<std::string, std::string> after;
    for (const auto& file :
         load_input_sets(database_, {old_sets.begin(), old_sets.end()})) {
      before[file.path] = file.sha256;
    }
    for (const size_t set : new_sets) {
      for (const auto& file : submission_.plan.input_sets[set])
        after[file.path] = file.sha256;
    }
    const auto& study = submission_.study;
    std::vector<Difference> found;
    for (const auto& [path, digest] : after) {
      const auto old = before.extract(path);
      if (!old || old.mapped() != digest)
        found.push_back(
            {study.display_path(path) + (old ? " changed" : " is new")});
    }
    for (const auto& entry : before)
      found.push_back(
          {study.display_path(entry.first) + " is no longer an input"});
    if (found.empty())
      found.push_back({"the model's revision or the runner's recipe changed"});
    // The planned keys say how things are now, wherever the files lie.
    return {summed_up(found).text};
  }

  Database& database_;
  const Submission& submission_;
  const KnownWork& known_;
  CommandInputs* inputs_;
  std::map<std::pair<std::set<std::string>, std::set<size_t>>, Change>
      compared_;
  std::map<const std::vector<Difference>*, Change> summed_;
};

bool has_other_jobs(const Reuse& reuse, const RunChoice& run) {
  std::set<std::int64_t> ids;
  for (const size_t place : run.jobs) {
    const auto* known = reuse.jobs[place].known;
    ids.insert(known ? known->id : 0);
  }
  return !std::ranges::equal(ids, run.known->jobs);
}

bool will_have_result(const Reuse& reuse, const RunChoice& run) {
  return std::ranges::all_of(run.jobs, [&](size_t place) {
    const auto* known = reuse.jobs[place].known;
    return known && known->has_result();
  });
}

/// Notes how far the run's old jobs got, and whether they are worth keeping.
void assess_old_jobs(const KnownWork& known, const std::string& directory,
                     RunChoice& run) {
  bool all_succeeded = true;
  bool failed = false;
  for (const auto id : run.known->jobs) {
    const auto& job = known.jobs.at(id);
    all_succeeded = all_succeeded && job.state == "succeeded";
    failed = failed || job.has_failed();
    run.had_result = run.had_result || job.state == "diverged";
    run.had_started = run.had_started || job.started;
    // Only a snapshot lets an unfinished job go on with the files that it had,
    // and only in the folder that the snapshot is of.
    run.could_be_kept =
        job.started && !job.snapshot.empty() && job.directory == directory;
  }
  run.had_result = run.had_result || all_succeeded;
  run.had_started = run.had_started && !failed;
  run.could_be_kept = run.had_result || (run.could_be_kept && !failed);
}

void decide_on_changed_runs(Database& database, const Submission& submission,
                            CommandInputs* inputs, OnChange on_change,
                            Reuse& reuse) {
  std::map<size_t, std::int64_t> changed;
  for (size_t i = 0; const auto& run : reuse.runs) {
    if (run.known && has_other_jobs(reuse, run)) changed[i] = run.known->id;
    ++i;
  }
  const auto& plan = submission.plan;
  FileChanges files(database, submission, *reuse.known, inputs);
  for (const auto& [place, settings] : stored_settings(database, changed)) {
    auto& run = reuse.runs[place];
    assess_old_jobs(*reuse.known, submission.study.folder(), run);
    const auto edited = changed_settings(submission.study, settings,
                                         plan.settings_of(plan.runs[place]));
    const auto change = edited.empty() ? files.of(run) : summed_up(edited);
    run.change = change.text.empty() ? "its job was replaced" : change.text;
    // A result under other settings would be listed as what it is not.
    run.could_be_kept =
        run.could_be_kept && edited.empty() && !will_have_result(reuse, run);
    if (!run.could_be_kept) continue;
    const auto trainings =
        std::span(plan.runs[place].jobs).first(run.jobs.size());
    run.change_digest = sha256(fmt::format("{} {}", change.digest, trainings));
    run.kept = on_change == OnChange::kKeep ||
               (on_change == OnChange::kRedoUnlessAccepted &&
                run.change_digest == run.known->accepted_digest);
  }
}

/// A run that keeps its training is evaluated on that one.
void decide_on_evaluations(const Plan& plan, CommandInputs& inputs,
                           Reuse& reuse) {
  const auto& jobs = reuse.known->jobs;
  std::optional<JobsByRecipe> by_recipe;
  for (auto& run : reuse.runs) {
    if (!run.known || !(run.kept || run.change.empty())) continue;
    const auto* had =
        run.known->evaluation ? &jobs.at(*run.known->evaluation) : nullptr;
    if (!run.evaluation) {
      if (had) run.evaluation_change = "'evaluate' was taken out";
      continue;
    }
    const auto& planned = plan.jobs[*run.evaluation];
    auto& chosen = reuse.jobs[*run.evaluation];
    if (run.kept) {
      if (!by_recipe) by_recipe = jobs_by_recipe(*reuse.known);
      chosen = choose_job_after(planned, {jobs.at(run.known->jobs[0]).key},
                                *by_recipe, &inputs);
    }
    if (!had) {
      run.evaluation_change = "'evaluate' is new";
    } else if (had->recipe != planned.key) {
      run.evaluation_change = "'evaluate' or its settings changed";
    } else if (chosen.known != had) {
      const auto files = summed_up(inputs.changes_since(*had)).text;
      run.evaluation_change = files.empty() ? "its job was replaced" : files;
    }
  }
}

/// A sentence for each cause.
void add_evaluation_sentences(const Reuse& reuse, std::string_view fate,
                              std::vector<std::string>& found) {
  std::map<std::string, std::int64_t> counts;
  for (const auto& run : reuse.runs) {
    if (!run.evaluation_change.empty() && !run.known->reserved)
      ++counts[run.evaluation_change];
  }
  for (const auto& [change, runs] : counts)
    found.push_back(
        fmt::format("{} {} {}", count_of(runs, "run"), fate, change));
}

/// A sentence for each cause and fate. Runs whose fate is null are left out.
std::vector<std::string> sentences(
    const Reuse& reuse,
    const std::function<const char*(const RunChoice&)>& fate_of) {
  std::map<std::tuple<bool, std::string, std::string>, std::int64_t> counts;
  for (const auto& run : reuse.runs) {
    if (const char* fate = run.change.empty() ? nullptr : fate_of(run))
      ++counts[{!run.had_result, fate, run.change}];
  }
  std::vector<std::string> found;
  for (const auto& [key, runs] : counts) {
    const auto& [unfinished, fate, change] = key;
    found.push_back(fmt::format(
        "{} {} {}",
        count_of(runs, unfinished ? "unfinished run" : "finished run"), fate,
        change));
  }
  return found;
}

}  // namespace

std::vector<std::string> Reuse::choices() const {
  return sentences(*this, [](const RunChoice& run) {
    return run.could_be_kept && !run.kept ? "had other inputs:" : nullptr;
  });
}

bool Reuse::could_keep_results() const {
  return std::ranges::any_of(runs, [](const RunChoice& run) {
    return run.could_be_kept && !run.kept && run.had_result;
  });
}

std::vector<std::string> Reuse::forecast() const {
  auto changes = sentences(*this, [&](const RunChoice& run) -> const char* {
    if (!run.had_started) return nullptr;
    if (run.kept) return "will be kept, although";
    if (will_have_result(*this, run)) return "will take a stored result:";
    return run.had_result ? "will be done again:" : "will start again:";
  });
  add_evaluation_sentences(
      *this, "will be scored anew, on the same training:", changes);
  return changes;
}

std::vector<std::string> Reuse::record(bool has_reserve) const {
  auto changes = sentences(*this, [&](const RunChoice& run) -> const char* {
    if (run.known->reserved) return nullptr;
    if (run.kept) return run.is_newly_kept() ? "kept, although" : nullptr;
    if (will_have_result(*this, run)) return "given a stored result:";
    return run.had_result ? "done again:" : "queued anew:";
  });
  add_evaluation_sentences(*this, "scored anew:", changes);
  if (has_reserve) return changes;
  const auto staying = std::ranges::count_if(runs, [](const RunChoice& run) {
    return run.known && run.known->current;
  });
  const auto before = std::ranges::count_if(
      known->runs, [](const auto& run) { return run.second.current; });
  if (staying < std::ssize(runs))
    changes.push_back(count_of(std::ssize(runs) - staying, "run") + " added");
  if (staying < before)
    changes.push_back(count_of(before - staying, "run") + " taken out");
  return changes;
}

Reuse find_reuse(Database& database, const Submission& submission,
                 CommandInputs* inputs, OnChange on_change) {
  Reuse reuse;
  reuse.known = std::make_unique<KnownWork>(
      load_known_work(database, submission.study.name, submission.plan.jobs));
  reuse.jobs = choose_jobs(database, submission, *reuse.known, inputs);
  std::unordered_map<std::string_view, size_t> places;
  for (const auto& job : submission.plan.jobs)
    places.emplace(job.key, places.size());
  reuse.runs.resize(submission.runs.size());
  for (size_t i = 0; i < reuse.runs.size(); ++i) {
    const auto known = reuse.known->runs.find(submission.runs[i].key);
    if (known != reuse.known->runs.end()) reuse.runs[i].known = &known->second;
    for (const auto& key : submission.plan.runs[i].jobs)
      reuse.runs[i].jobs.push_back(places.at(key));
    if (!submission.study.evaluation) continue;
    reuse.runs[i].evaluation = reuse.runs[i].jobs.back();
    reuse.runs[i].jobs.pop_back();
  }
  decide_on_changed_runs(database, submission, inputs, on_change, reuse);
  if (inputs) decide_on_evaluations(submission.plan, *inputs, reuse);
  for (const auto& run : reuse.runs) {
    if (run.evaluation) reuse.jobs[*run.evaluation].needed = true;
    for (const size_t place : run.jobs) {
      if (!run.kept) reuse.jobs[place].needed = true;
      if (run.kept && !run.had_result)
        reuse.jobs[place].replaced_by_unfinished = true;
    }
  }
  return reuse;
}

}  // namespace ablate
