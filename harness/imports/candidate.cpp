#include "harness/imports/candidate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include <ranges>
#include "common/digest.h"
#include "common/errors.h"
#include "common/text.h"
#include "common/wording.h"
#include "harness/imports/sources/values.h"
#include "harness/ingest/formats/logged_metrics.h"

namespace ablate::imports {
namespace {

constexpr size_t kLongestLoggedName = 500;  // As in an events file.

void add_logged(const SourceRun& run, LoggedMetrics& metrics) {
  for (const auto& [name, points] : run.logged) {
    LoggedValue logged;
    logged.name =
        as_valid_text(std::string(whole_characters(name, kLongestLoggedName)));
    for (const SourcePoint& point : points) {
      if (run.has_curves) logged.step = point.step;
      logged.value = point.value;
      logged.time = point.time;
      metrics.add(logged);
    }
  }
  metrics.finish();
}

Candidate candidate_of(SourceRun run, const std::string& source,
                       const ImportOptions& options) {
  std::string scores;
  std::set<std::string> names;
  LoggedMetrics metrics(options.split_rule(), [&](const Event& event) {
    const auto* given = std::get_if<ScoresEvent>(&event);
    if (given == nullptr) return;
    for (const auto& [name, value] : given->scores) {
      names.insert(name);
      scores += fmt::format("{} {} {} {}\n", given->scope.split, name,
                            given->scope.step.value_or(-1), value);
    }
  });
  add_logged(run, metrics);
  Candidate made;
  if (run.status != SourceStatus::kFinished) {
    made.error = run.status == SourceStatus::kKilled
                     ? "it was stopped before it finished"
                     : "it failed before it was imported";
    if (!run.warning.empty()) made.error = std::exchange(run.warning, "");
  } else if (metrics.fault()) {
    made.error = *metrics.import_fault();
  }
  if (metrics.warning()) run.warning = *metrics.warning();

  std::string content = scores + to_text(run.settings) + made.error;
  for (const auto& [name, points] : run.logged) {
    content += name;
    for (const auto& [step, value, time] : points) {
      content.append(reinterpret_cast<const char*>(&step), sizeof step);
      content.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  // It tells a repeat of a deterministic run from that run in another place.
  if (run.has_curves) content += fmt::to_string(run.started);
  made.record = {
      .source = source,
      .id = run.id,
      .name = run.name,
      .place = run.place,
      .settings = run.settings,
      .tags = run.tags,
      .finished = made.error.empty(),
      .metrics = std::vector<std::string>(names.begin(), names.end()),
      .digest = sha256(content),
      .scores_digest = sha256(scores)};
  made.run = std::move(run);
  return made;
}

bool logs_metric(const SourceRun& run, const ImportOptions& options) {
  const SplitRule rule = options.split_rule();
  return std::ranges::any_of(run.logged, [&](const auto& entry) {
    const auto score = rule.score_of(entry.first);
    return score && score->metric == options.metric;
  });
}

/// A sweep's own run often repeats its best trial. Nested runs take the
/// settings that only the run around them has. Returns how many such runs were
/// left out.
size_t unnest(std::vector<SourceRun>& runs, const ImportOptions& options) {
  constexpr int kDeepest = 16;
  std::map<std::string, const SourceRun*> by_id;
  for (const SourceRun& run : runs) {
    if (!run.id.empty()) by_id[run.id] = &run;
  }
  std::set<std::string> parents;
  for (SourceRun& run : runs) {
    if (run.parent.empty()) continue;
    const bool is_trial = logs_metric(run, options);
    auto parent = by_id.find(run.parent);
    for (int depth = 0; parent != by_id.end() && depth < kDeepest; ++depth) {
      if (is_trial) parents.insert(parent->first);
      for (const auto& [name, value] : parent->second->settings.items())
        run.settings.emplace(name, value);
      parent = by_id.find(parent->second->parent);
    }
  }
  return std::erase_if(
      runs, [&](const SourceRun& run) { return parents.contains(run.id); });
}

std::string absent_metric_message(const std::vector<Candidate>& all,
                                  const ImportOptions& options) {
  constexpr size_t kMostNamed = 20;
  std::set<std::string> scored;
  std::set<std::string> logged;
  for (const Candidate& candidate : all) {
    scored.insert(candidate.record.metrics.begin(),
                  candidate.record.metrics.end());
    for (const auto& [name, points] : candidate.run.logged) logged.insert(name);
  }
  const std::string start = fmt::format(
      "no run has a validation or test score for '{}'", options.metric);
  for (const auto& name : logged) {
    if (plain_name(name) != plain_name(options.metric)) continue;
    return fmt::format(
        "{0}. The name '{1}' does not say on which data it was "
        "measured; add --split "
        "'{1}=test' or --split '{1}=validation'",
        start, name);
  }
  if (!scored.empty()) {
    return fmt::format("{}; for --metric, {}", start,
                       suggest(options.metric, {scored.begin(), scored.end()}));
  }
  if (logged.empty()) {
    for (const auto& setting : all.front().run.settings.items())
      logged.insert(setting.key());
  }
  std::vector<std::string> names(logged.begin(), logged.end());
  if (names.size() > kMostNamed)
    names.erase(names.begin() + kMostNamed, names.end())[-1] = "...";
  return fmt::format(
      "{0}. Name it test_{1} or validation_{1}, or add --split 'NAME=test {1}' "
      "with the name that it has. The runs have: {2}",
      start, options.metric, fmt::join(names, ", "));
}

std::vector<std::string> logged_names(const std::vector<Candidate>& all) {
  std::set<std::string> names;
  for (const Candidate& candidate : all) {
    for (const auto& [name, points] : candidate.run.logged) names.insert(name);
  }
  return {names.begin(), names.end()};
}

/// The uses of --split that do nothing, or not what they were meant to.
void add_remarks_on_splits(const std::vector<Candidate>& all,
                           const ImportOptions& options,
                           std::vector<std::string>& remarks) {
  const SplitRule rule = options.split_rule();
  auto names = logged_names(all);
  if (const auto alias = rule.likely_alias(names)) {
    const auto score = *rule.score_of(*alias);
    remarks.push_back(fmt::format(
        "No run has a {0} {1}, since {2} is the {0} score of another metric, "
        "{3}. If they are one metric, add --split '{2}={0} {1}'.",
        score.split, options.metric, *alias, score.metric));
  }
  if (options.splits.empty()) return;
  // A column that is no score may be a setting.
  std::set<std::string> settings;
  for (const Candidate& candidate : all) {
    for (const auto& setting : candidate.run.settings.items())
      settings.insert(setting.key());
  }
  names.insert(names.end(), settings.begin(), settings.end());
  if (const auto idle = rule.unmatched(names); !idle.empty()) {
    remarks.push_back(fmt::format(
        "--split has {}, which matches nothing that the runs have: {}.",
        first_names(idle), first_names(names)));
  }
}

}  // namespace

bool ImportRecord::has_score(const std::string& metric) const {
  return finished && std::ranges::count(metrics, metric) > 0;
}

std::vector<Candidate> candidates_in(std::vector<Source> sources,
                                     const ImportOptions& options,
                                     std::vector<std::string>& remarks) {
  std::vector<Candidate> all;
  size_t parents = 0;
  size_t running = 0;
  for (auto& [address, runs] : sources) {
    if (runs.empty()) throw InputError(address + ": it has no runs");
    parents += unnest(runs, options);
    running += std::erase_if(runs, [](const SourceRun& run) {
      return run.status == SourceStatus::kRunning;
    });
    for (SourceRun& run : runs)
      all.push_back(candidate_of(std::move(run), address, options));
  }
  if (all.empty())
    throw InputError(
        "every run is still running; import them when they have ended");
  if (running > 0)
    remarks.push_back(fmt::format("Not imported, as still running: {}.",
                                  count_of(running, "run")));
  if (parents > 0) {
    remarks.push_back(
        fmt::format("Not imported, as other runs are nested in them: {}.",
                    count_of(parents, "run")));
  }
  const auto names_it = [&](const Candidate& one) {
    return std::ranges::count(one.record.metrics, options.metric) > 0;
  };
  const auto finished = [](const Candidate& one) {
    return one.record.finished;
  };
  const auto earlier = std::ssize(remarks);
  add_remarks_on_splits(all, options, remarks);
  if (std::ranges::none_of(all, names_it) &&
      std::ranges::any_of(all, finished)) {
    std::string text = absent_metric_message(all, options);
    for (const auto& remark : remarks | std::views::drop(earlier))
      text += '\n' + remark;
    throw InputError(text);
  }
  return all;
}

void check_named_split(const std::string& given_metric,
                       const std::vector<Candidate>& candidates,
                       const ImportOptions& options) {
  const SplitRule rule = options.split_rule();
  const auto named = rule.score_of(given_metric);
  if (!named || given_metric == options.metric) return;
  const bool has_test = std::ranges::any_of(
      logged_names(candidates), [&](const std::string& name) {
        return rule.score_of(name) == ScoreName{"test", options.metric};
      });
  if (has_test == (named->split == "test")) return;
  throw InputError(
      has_test
          ? fmt::format("'{0}' is the validation {1}, but the runs also have a "
                        "test {1}, which is what verdicts compare. Give "
                        "--metric {1} for that; to compare on validation, add "
                        "--split NAME=none with the test score's name",
                        given_metric, options.metric)
          : fmt::format("'{0}' is the test {1}, which no run has. Give "
                        "--metric {1} to compare on validation",
                        given_metric, options.metric));
}

void emit_events(const SourceRun& run, const ImportOptions& options,
                 const std::function<void(Event)>& emit) {
  const SplitRule rule = options.split_rule();
  LoggedMetrics metrics(rule, emit);
  add_logged(run, metrics);
  FactsEvent facts{run.facts};
  for (const auto& [name, points] : run.logged) {
    if (!run.has_curves && !rule.score_of(name))
      facts.facts[name] = number_to_json(points[0].value);
  }
  emit(std::move(facts));
}

}  // namespace ablate::imports
