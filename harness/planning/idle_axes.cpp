#include "harness/planning/idle_axes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace ablate {
namespace {

/// The settings of the other axes, by whether an axis changes the jobs there.
struct AxisUse {
  std::vector<design::Levels> active;
  std::vector<design::Levels> idle;
};

AxisUse use_of_axis(const Survey& survey, size_t axis) {
  std::map<design::Levels, std::vector<std::set<size_t>>> lines;
  for (const auto& [cell, jobs] : survey.jobs_of_cell) {
    auto setting = survey.space.cells[cell];
    if (std::exchange(setting[axis], -1) >= 0)
      lines[setting].emplace_back(jobs.begin(), jobs.end());
  }
  const bool sampled = survey.jobs_of_cell.size() < survey.space.cells.size();
  AxisUse use;
  for (const auto& [setting, jobs] : lines) {
    if (jobs.size() < 2) continue;
    if (std::ranges::adjacent_find(jobs, std::not_equal_to{}) != jobs.end()) {
      use.active.push_back(setting);
    } else if (!sampled || jobs.size() == survey.space.axes[axis].levels) {
      use.idle.push_back(setting);
    }
  }
  return use;
}

/// The axis's `when`, narrowed to leave out just the idle settings. Nothing if
/// no condition does that.
std::optional<Condition> condition_for_use(const Study& study, size_t axis,
                                           AxisUse use) {
  auto condition = study.axes[axis].when;
  for (size_t other = 0; other < study.axes.size(); ++other) {
    std::set<int> active;
    for (const auto& setting : use.active) active.insert(setting[other]);
    if (active.contains(-1)) continue;
    std::set<int> idle;
    std::erase_if(use.idle, [&](const design::Levels& setting) {
      if (active.contains(setting[other])) return false;
      idle.insert(setting[other]);
      return true;
    });
    if (idle.empty()) continue;
    auto& levels = condition[other];
    if (levels.empty()) {
      levels.resize(study.axes[other].levels.size());
      std::iota(levels.begin(), levels.end(), 0);
    }
    std::erase_if(levels, [&](int level) { return idle.contains(level); });
  }
  return use.idle.empty() ? std::optional(condition) : std::nullopt;
}

/// As YAML within braces or brackets.
std::string flow_text(const Json& value) {
  const auto text = display(value);
  const bool plain = text.find_first_of(",:#[]{}\"'&*!|>%@`") == text.npos;
  return plain && !text.empty() ? text : to_text(value);
}

std::string when_entry(const Study& study, size_t axis,
                       const Condition& condition) {
  std::vector<std::string> parts;
  for (const auto& [other, levels] : condition) {
    std::vector<std::string> names;
    for (const int level : levels)
      names.push_back(flow_text(study.axes[other].levels[level].value));
    parts.push_back(fmt::format("{}: [{}]", flow_text(study.axes[other].name),
                                fmt::join(names, ", ")));
  }
  return fmt::format("{}: {{{}}}", flow_text(study.axes[axis].name),
                     fmt::join(parts, ", "));
}

}  // namespace

std::vector<std::string> check_idle_axes(const Study& study,
                                         const Survey& survey) {
  std::vector<std::string> notes;
  std::vector<std::string> entries;  // Of the `when` that the study needs.
  std::string cause;
  const Axis* first = nullptr;
  for (size_t place = 0; place < study.axes.size(); ++place) {
    const Axis& axis = study.axes[place];
    const auto use = use_of_axis(survey, place);
    auto condition = std::optional(axis.when);
    if (!use.idle.empty() && use.active.empty()) {
      notes.push_back(fmt::format(
          "No cell uses the axis '{}': with one seed, all its levels are the "
          "same jobs. Remove it, or add a level that uses it to another axis.",
          axis.name));
    } else if (!use.idle.empty() && study.replication.has_own_seeds() &&
               survey.space.axes[place].role != design::Role::kTuned &&
               survey.space.axes[place].role != design::Role::kBy) {
      std::vector<std::string> where;
      const auto levels = levels_of(study, {use.idle.front()});
      for (const auto& [name, value] : levels.items())
        where.push_back(fmt::format("{}={}", name, display(value)));
      const auto own = fmt::format(
          "the axis '{}' changes nothing in some cells, such as those with "
          "{}, and under `{}` they would dilute its effect",
          axis.name, fmt::join(where, ", "), study.replication.text);
      condition = condition_for_use(study, place, use);
      if (!condition) {
        axis.place.fail(own +
                        "; `exclude` all but one of its levels in those "
                        "cells, or give `seeds` instead");
      }
      if (first == nullptr) {
        first = &axis;
        cause = own;
      }
    }
    if (!condition->empty())
      entries.push_back(when_entry(study, place, *condition));
  }
  if (first != nullptr) {
    first->place.fail(fmt::format(
        "{}; {} `when: {{{}}}`. Cells without an axis take its setting from "
        "`settings`, or the default",
        cause, study.document.find("when") ? "change `when` to" : "add",
        fmt::join(entries, ", ")));
  }
  return notes;
}

}  // namespace ablate
