#include "harness/ingest/formats/logged_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ablate {
namespace {

/// Evaluating one model twice may round differently, as on a GPU.
bool is_same_result(double one, double other) {
  if (!std::isfinite(one) || !std::isfinite(other))
    return one == other || (std::isnan(one) && std::isnan(other));
  return std::abs(one - other) <= 1e-4 * std::abs(one);
}

}  // namespace

LoggedMetrics::Curve& LoggedMetrics::curve_of(const std::string& name) {
  const auto [curve, fresh] = curves_.try_emplace(name);
  if (fresh) curve->second.score = rule_.score_of(name);
  return curve->second;
}

std::vector<std::string> LoggedMetrics::names() const {
  std::vector<std::string> all;
  all.reserve(curves_.size());
  for (const auto& [name, curve] : curves_) all.push_back(name);
  return all;
}

void LoggedMetrics::recall(const std::string& name, std::int64_t step,
                           double value) {
  if (const auto& score = curve_of(name).score)
    series_[*score].by_step[step] = value;
}

void LoggedMetrics::add(const LoggedValue& logged, std::string_view source) {
  auto& curve = curve_of(logged.name);
  // A step 0 that follows later ones is a step that was left out.
  const bool stepless =
      !logged.step || (*logged.step == 0 && curve.last_step.value_or(0) > 0 &&
                       logged.time >= curve.last_time);
  if (!stepless) add_point(curve, logged);
  if (!curve.score) return;
  auto& series = series_[*curve.score];
  Given given{logged, std::string(source)};
  if (stepless) {
    given.logged.step.reset();
    series.stepless.push_back(std::move(given));
  } else {
    add_score(*curve.score, series, std::move(given));
  }
}

void LoggedMetrics::add_point(Curve& curve, const LoggedValue& logged) {
  const auto step = *logged.step;
  if (curve.last_step == step) {
    if (step == 0) return curve.unnumbered.push_back(logged.value);
    // Trainers evaluate once more after their last step.
    if (curve.score || is_timing(logged.name)) return;
  }
  curve.unnumbered.clear();
  curve.last_step = std::max(step, curve.last_step.value_or(step));
  curve.last_time = std::max(logged.time, curve.last_time);
  emit_(PointsEvent{step, {{logged.name, logged.value}}});
}

void LoggedMetrics::add_score(const ScoreName& score, Series& series,
                              Given given) {
  const auto step = *given.logged.step;
  const double value = given.logged.value;
  auto& by_step = series.by_step;
  // What earlier attempts logged from here on is superseded.
  if (!series.latest) by_step.erase(by_step.lower_bound(step), by_step.end());
  if (const auto known = by_step.find(step); known != by_step.end()) {
    if (is_same_result(known->second, value)) {
      if (step == 0) known->second = value;
      return;
    }
    const auto& latest = series.latest;
    if (step != by_step.rbegin()->first ||
        given.logged.name != latest->logged.name ||
        (step == 0 && given.source != latest->source)) {
      return conflict(score, known->second, given);
    }
    if (step != 0) return add_repeat(score, series, given);
    if (!rule_.takes_last(given.logged.name)) {
      return fail(
          fmt::format("it logged {} as both {} and {} without a step, as "
                      "epochs, folds or batches may; give each a step or a "
                      "name of its own or, if the last value is the score,",
                      given.logged.name, known->second, value),
          given.logged.name,
          fmt::format("last {} {}", score.split, score.metric));
    }
    series.second = given;
    known->second = value;
    series.second->logged.value = latest->logged.value;
    series.latest = std::move(given);
    return;
  }
  // Training went on, so the second value was no final evaluation.
  if (series.second)
    return conflict(score, by_step.rbegin()->second, *series.second);
  by_step[step] = value;
  series.latest = std::move(given);
  if (series.emits_steps) return emit_score(score, step, value);
  // A test score that is logged once belongs to whichever model the trainer
  // chose, and must not decide the run's step.
  const auto later_steps = std::distance(by_step.upper_bound(0), by_step.end());
  if (later_steps >= (score.split == "test" ? 2 : 1))
    start_emitting_steps(score, series);
}

/// A value that follows the last step's. It is most often the best
/// checkpoint's.
void LoggedMetrics::add_repeat(const ScoreName& score, Series& series,
                               const Given& given) {
  const auto is_given = [&](double value) {
    return is_same_result(value, given.logged.value);
  };
  if (std::ranges::any_of(
          series.by_step,
          [&](const auto& at) { return is_given(at.second); }) ||
      (series.second && is_given(series.second->logged.value))) {
    return;
  }
  if (series.second || score.split == "test" || !series.emits_steps)
    return conflict(score, series.by_step.rbegin()->second, given);
  series.second = given;
}

void LoggedMetrics::start_emitting_steps(const ScoreName& score,
                                         Series& series) {
  series.emits_steps = true;
  for (const auto& [step, value] : series.by_step)
    emit_score(score, step, value);
}

void LoggedMetrics::finish() {
  for (auto& [name, curve] : curves_) {
    std::int64_t step = 0;
    for (const double value : std::exchange(curve.unnumbered, {}))
      emit_(PointsEvent{++step, {{name, value}}});
  }
  for (auto& [score, series] : series_) finish_score(score, series);
  series_.clear();
}

void LoggedMetrics::finish_score(const ScoreName& score, Series& series) {
  auto& by_step = series.by_step;
  for (const auto& given : series.stepless) {
    if (series.latest) {
      add_repeat(score, series, given);
    } else {
      by_step = {{0, given.logged.value}};
      series.latest = given;
    }
  }
  const auto [last_step, last_value] = *by_step.rbegin();
  // The earlier attempt has emitted all that it could be sure of.
  if (!series.latest && (by_step.size() > 1 || last_step == 0)) return;
  if (series.second && series.emits_steps && !warning_) {
    warning_ = fmt::format(
        "after training it logged {} as {}, which no step had; that is left "
        "out, so if it is a test score, give it another name",
        series.second->logged.name, series.second->logged.value);
  }
  if (series.emits_steps) return;
  const auto validation = series_.find({"validation", score.metric});
  if (by_step.size() > 1 && validation != series_.end() &&
      validation->second.by_step.contains(last_step)) {
    return start_emitting_steps(score, series);
  }
  emit_score(score, std::nullopt, last_value);
}

void LoggedMetrics::emit_score(const ScoreName& score,
                               std::optional<std::int64_t> step,
                               double value) const {
  ScoresEvent event;
  event.scope.split = score.split;
  event.scope.step = step;
  event.scores[score.metric] = value;
  emit_(std::move(event));
}

void LoggedMetrics::conflict(const ScoreName& score, double first,
                             const Given& second) {
  const auto& [name, step, value, time] = second.logged;
  fail(
      fmt::format(
          "it logged the {} {}{} as both {} and {}, as several folds, ranks or "
          "test sets under one name do; give each a name or a run of its own "
          "or, "
          "if {} is no score,",
          score.split, score.metric,
          step.value_or(0) != 0 ? fmt::format(" at step {}", *step) : "", first,
          value, name),
      name, "none");
}

void LoggedMetrics::fail(const std::string& text, const std::string& name,
                         const std::string& meaning) {
  if (fault_) return;
  fault_ =
      fmt::format("{} add 'splits: {{{}: {}}}'", text, to_text(name), meaning);
  import_fault_ = fmt::format("{} give --split '{}={}'", text, name, meaning);
}

}  // namespace ablate
