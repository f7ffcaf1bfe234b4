#include "runners/kit/use/scoring.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "common/table.h"
#include "common/terminal_table.h"
#include "common/wording.h"
#include "runners/kit/datasets/tally.h"
#include "runners/kit/planning/data_settings.h"
#include "runners/kit/use/shifted_ids.h"
#include "runners/kit/use/use.h"

namespace ablate {
namespace {

/// The settings that decide a target's examples and how they are scored.
Json gold_settings(const Runner& runner, const Gold::Target& target) {
  const auto& info = runner.info();
  const auto& task = target.task;
  if (target.split == "validation" && !task.has_validation()) return nullptr;
  const auto source = task.sources_of(target.split).front();
  return Json::array(
      {source.path, task.limit_of(target.split), task.settings().at("split"),
       settings_named(source.settings, names_in(info.corpus_settings)),
       settings_named(source.settings, info.reading),
       settings_deciding(kEvaluation, task.settings(), info.task_settings)});
}

/// Those of a cell that reading its data needs. The others are not checked, so
/// that a study can score predictions without its model.
Json reading_settings(const Runner& runner, const RunnerSettings& tables,
                      Json cell) {
  auto settings = tables.resolve_data(tables.take_data(cell));
  auto table = runner.info().settings;
  std::erase_if(table, [&](const Setting& setting) {
    return std::ranges::count(runner.info().reading, setting.name) == 0;
  });
  settings.update(
      resolve_settings(settings_named(cell, names_in(table)), table));
  return settings;
}

}  // namespace

Gold::Gold(const Runner& runner, const ScoreRequest& request, size_t& cell)
    : runner_(runner), request_(request), cell_(cell) {
  const RunnerSettings tables(runner);
  for (cell_ = 0; cell_ < request.cells.size(); ++cell_) {
    const auto settings =
        reading_settings(runner, tables, request.cells[cell_]);
    for (const auto& task : tasks_in(runner, settings, request.directory)) {
      for (const auto& split : request.split == "test"
                                   ? task.test_splits()
                                   : std::vector{request.split}) {
        add({task.scope_of(split).task, task, split, {cell_}});
      }
    }
  }
  cell_ = 0;
  std::ranges::sort(targets_, {}, &Target::name);
  const auto names = names_in(targets_);
  if (!request.task.empty() && std::ranges::count(names, request.task) == 0) {
    throw InputError(fmt::format("there is no task '{}'; {}", request.task,
                                 suggest(request.task, names)));
  }
}

void Gold::add(Target target) {
  const auto known = std::ranges::find(targets_, target.name, &Target::name);
  if (known == targets_.end()) {
    targets_.push_back(std::move(target));
    return;
  }
  known->cells.push_back(cell_);
  const bool wanted = request_.task.empty() || request_.task == target.name;
  if (!wanted ||
      gold_settings(runner_, target) == gold_settings(runner_, *known))
    return;
  throw SettingError(
      target.task.is_named() ? SettingPath{"tasks", target.task.name()}
                             : SettingPath{"train"},
      fmt::format("the study's cells differ in their {} data{}, or in how they "
                  "read it; keep one level of that axis with --set",
                  request_.split,
                  target.task.is_named() ? " of " + target.name : ""));
}

const Gold::Target& Gold::chosen() const {
  if (!request_.task.empty())
    return entry_named(targets_, request_.task, "task");
  if (targets_.size() == 1) return targets_.front();
  throw InputError(fmt::format(
      "the study has several tasks or test sets; pass --task with one of {}",
      fmt::join(names_in(targets_), ", ")));
}

Json Gold::agreed(const std::string& setting) const {
  std::set<Json> values;
  for (const size_t cell : chosen().cells)
    values.insert(request_.cells[cell].value(setting, Json()));
  if (values.size() == 1) return {{setting, *values.begin()}};
  throw InputError(fmt::format(
      "the study's cells differ in {}; keep one with --set", setting));
}

Dataset Gold::load(const Target& target) {
  cell_ = target.cells.front();
  if (target.split == "validation" && !target.task.has_validation()) {
    throw InputError((target.task.is_named() ? target.name : "the study") +
                     " has no validation split");
  }
  return target.task.load(target.split);
}

std::variant<UseAnswer, PlanRefusal> score(const Runner& runner,
                                           const ScoreRequest& request) {
  size_t cell = 0;
  try {
    Gold gold(runner, request, cell);
    return runner.score(request, gold);
  } catch (const SettingError& error) {
    return PlanRefusal{cell, error.path(), error.what()};
  }
}

std::string scores_text(const ScoreRequest& request, const Json& rows,
                        const std::vector<std::string>& columns) {
  if (request.as_json) return to_text(rows) + '\n';
  TerminalTable table{{columns}, std::vector(columns.size(), true)};
  table.right_aligned[0] = false;
  for (const auto& row : rows) {
    auto& cells = table.rows.emplace_back();
    for (const auto& name : columns) {
      const auto value = row.value(name, Json(""));
      cells.push_back(value.is_number_float()
                          ? fmt::format("{:.4f}", value.get<double>())
                          : display(value));
    }
  }
  return to_aligned_text(std::move(table));
}

std::vector<std::string> unmatched_notes(
    const ScoreRequest& request, size_t gold,
    const std::vector<std::string>& missing,
    const std::vector<std::string>& unknown) {
  if (missing.size() == gold) {
    const bool named = !request.task.empty();
    throw InputError(fmt::format(
        "no prediction in {} is for a {} example{}; check {}--split, and that "
        "its ids and inputs are as `predict` writes them",
        request.file, request.split, named ? " of " + request.task : "",
        named ? "--task and " : ""));
  }
  std::vector<std::string> notes;
  if (!missing.empty()) {
    notes.push_back(
        fmt::format("{} with no prediction, scored as answering nothing ({}).",
                    count_of(missing.size(), "example"), first_few(missing)));
  }
  if (!unknown.empty()) {
    notes.push_back(fmt::format("{} left out, for no {} example ({}).",
                                count_of(unknown.size(), "prediction"),
                                request.split, first_few(unknown)));
  }
  return notes;
}

UseAnswer ScoredAnswers::shown(const ScoreRequest& request,
                               std::vector<std::string> metrics) const {
  if (metrics.empty()) {
    for (const auto& [name, value] : scores) metrics.push_back(name);
    std::ranges::stable_partition(metrics, [](const std::string& name) {
      return name.find(':') == std::string::npos;
    });
  }
  auto rows = Json::array();
  for (const auto& name : metrics) {
    if (scores.contains(name))
      rows.push_back({{"metric", name}, {"value", scores.at(name)}});
  }
  return {scores_text(request, rows, {"metric", "value"}), notes};
}

Json row_of_counts(const Counts& counts) {
  Json row = scores_from_counts(counts);
  for (const auto& [name, count] : counts) row[name] = std::llround(count);
  return row;
}

ScoredAnswers score_answers(const ScoreRequest& request,
                            const Gold::Target& target,
                            const std::string& answer,
                            const std::vector<GoldExample>& gold,
                            const AnswerCounts& counts_of) {
  const auto [answers, unknown, altered, bare_ids] =
      match_answers(request, answer, gold);
  Counts totals;
  std::vector<std::string> missing;
  for (size_t i = 0; i < gold.size(); ++i) {
    add_counts(counts_of(i, answers[i].value_or("")), totals);
    if (!answers[i]) missing.push_back(gold[i].id);
  }
  if (!unknown.empty())
    refuse_shifted_ids(request.file, bare_ids, target.task, target.split);
  auto notes = unmatched_notes(request, gold.size(), missing, unknown);
  if (!altered.empty()) {
    notes.push_back(fmt::format(
        "Some have an example's id but another input ({}). If the ids are "
        "right, remove the inputs from the file.",
        first_few(altered)));
  }
  return {scores_from_counts(totals), std::move(notes)};
}

}  // namespace ablate
