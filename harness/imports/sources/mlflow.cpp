#include "harness/imports/sources/mlflow.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/errors.h"
#include "common/tables/lines.h"

namespace ablate::imports {
namespace {

std::vector<MlflowExperiment> chosen_experiments(
    MlflowStore& store, const FilePlace& place,
    const std::vector<std::string>& wanted) {
  auto all = store.experiments();
  // MLflow makes the experiment "Default" whether or not it is used.
  std::erase_if(all, [&](const MlflowExperiment& experiment) {
    return experiment.id == "0" && !store.has_runs(experiment);
  });
  std::ranges::sort(all, {}, &MlflowExperiment::name);
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &MlflowExperiment::name);
  if (all.empty()) place.refuse("it has no experiment with runs");
  if (wanted.empty() && all.size() > 1) {
    place.refuse(
        fmt::format("it has {} experiments, so choose with --experiment; {}",
                    all.size(), suggest("", names)));
  }
  if (wanted.empty()) return all;
  std::set<std::string> ids;
  for (const auto& word : wanted) {
    auto found = std::ranges::find(all, word, &MlflowExperiment::name);
    if (found == all.end())
      found = std::ranges::find(all, word, &MlflowExperiment::id);
    if (found == all.end()) {
      place.refuse(fmt::format("it has no experiment '{}'; {}", word,
                               suggest(word, names)));
    }
    ids.insert(found->id);
  }
  std::erase_if(all, [&](const auto& one) { return !ids.contains(one.id); });
  return all;
}

}  // namespace

void add_mlflow_tag(SourceRun& run, const std::string& key,
                    const std::string& value) {
  if (key == "mlflow.runName") run.name = value;
  if (key == "mlflow.parentRunId") run.parent = value;
  if (key == "mlflow.source.git.commit")
    run.facts["git_commit"] = as_valid_text(value);
  if (!key.starts_with("mlflow."))
    run.tags[as_valid_text(key)] = as_valid_text(value);
}

void set_mlflow_state(SourceRun& run, std::string_view status, double start,
                      double end) {
  const auto known = status_of_word(status);
  if (!known) {
    FilePlace{run.place}.refuse(
        fmt::format("'{}' is not one of MLflow's states", status));
  }
  run.status = *known;
  run.started = start / 1000;
  run.seconds = start > 0 ? std::max(0.0, end - start) / 1000 : 0;
}

std::vector<SourceRun> read_mlflow_runs(MlflowStore& store,
                                        const std::string& place,
                                        const ImportOptions& options) {
  std::vector<SourceRun> all;
  for (const auto& experiment :
       chosen_experiments(store, {place}, options.experiments)) {
    for (auto& run : store.runs(experiment)) {
      run.tags.emplace("experiment", as_valid_text(experiment.name));
      for (auto& [name, points] : run.logged) {
        std::ranges::stable_sort(points, {}, [](const SourcePoint& point) {
          return std::pair(point.time, point.step);
        });
      }
      all.push_back(std::move(run));
    }
  }
  std::ranges::sort(all, {}, &SourceRun::id);
  return all;
}

}  // namespace ablate::imports
