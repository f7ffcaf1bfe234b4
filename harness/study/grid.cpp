#include "harness/study/grid.h"

#include <fmt/format.h>

#include <algorithm>

namespace ablate {
namespace {

using Choice = std::vector<int>;

bool holds(const Condition& condition, const Choice& choice) {
  return std::ranges::all_of(condition, [&](const auto& term) {
    return std::ranges::find(term.second, choice[term.first]) !=
           term.second.end();
  });
}

/// The axes in an order in which each comes after those that its `when` names.
std::vector<size_t> decision_order(const std::vector<Axis>& axes) {
  std::vector<size_t> order;
  std::vector<bool> placed(axes.size());
  while (order.size() < axes.size()) {
    size_t next = 0;
    while (next < axes.size() &&
           (placed[next] ||
            !std::ranges::all_of(
                axes[next].when,
                [&](const auto& term) { return placed[term.first]; }))) {
      ++next;
    }
    if (next == axes.size()) {
      const auto& axis =
          axes[std::ranges::find(placed, false) - placed.begin()];
      axis.place.fail(fmt::format(
          "the 'when' conditions behind '{}' form a circle; remove one of them",
          axis.name));
    }
    placed[next] = true;
    order.push_back(next);
  }
  return order;
}

std::vector<Choice> all_choices(const Study& study) {
  std::vector<Choice> choices = {Choice(study.axes.size(), -1)};
  const auto check_size = [&](size_t cells, const Place& place) {
    if (cells * study.seeds.size() <= kMaxRuns) return;
    place.fail(
        fmt::format("the grid passes the limit of {} runs (cells times seeds); "
                    "remove levels or split the study",
                    kMaxRuns));
  };
  check_size(1, study.document.place);
  for (const size_t position : decision_order(study.axes)) {
    const auto& axis = study.axes[position];
    const auto applies = [&](const Choice& choice) {
      return holds(axis.when, choice);
    };
    const size_t widened = std::ranges::count_if(choices, applies);
    if (widened == 0) {
      axis.place.fail(
          fmt::format("no cell meets the 'when' condition of '{}'; correct it "
                      "or remove the axis",
                      axis.name));
    }
    check_size(choices.size() + (widened * (axis.levels.size() - 1)),
               axis.place);
    std::vector<Choice> wider;
    for (auto& choice : choices) {
      if (!applies(choice)) {
        wider.push_back(std::move(choice));
        continue;
      }
      for (int level = 0; level < std::ssize(axis.levels); ++level) {
        wider.emplace_back(choice)[position] = level;
      }
    }
    choices = std::move(wider);
  }
  return choices;
}

/// Maps merge key by key, and anything else replaces.
void merge_into(Json& target, const Yaml& source) {
  if (!source.is_map() || !target.is_object()) {
    target = source.to_json();
    return;
  }
  for (const auto& entry : source.children)
    merge_into(target[entry.key], entry);
}

/// The entry of `later` that would overwrite a different value of `earlier`.
const Yaml* clash(const Yaml& earlier, const Yaml& later) {
  if (!earlier.is_map() || !later.is_map()) {
    return earlier.to_json() == later.to_json() ? nullptr : &later;
  }
  for (const auto& entry : later.children) {
    const auto* same = earlier.find(entry.key);
    if (const auto* found = same ? clash(*same, entry) : nullptr) return found;
  }
  return nullptr;
}

Json levels_of(const Study& study, const Choice& choice) {
  auto levels = Json::object();
  for (size_t axis = 0; axis < choice.size(); ++axis) {
    if (choice[axis] < 0) continue;
    levels[study.axes[axis].name] = study.axes[axis].levels[choice[axis]].value;
  }
  return levels;
}

Json settings_of(const Study& study, const Choice& choice, Json shared) {
  std::vector<std::pair<const Axis*, const Yaml*>> applied;
  for (size_t position = 0; position < choice.size(); ++position) {
    if (choice[position] < 0) continue;
    const auto& axis = study.axes[position];
    const auto& sets = axis.levels[choice[position]].settings;
    for (const auto& [other, its_settings] : applied) {
      if (const auto* entry = clash(*its_settings, sets)) {
        entry->place.fail(
            fmt::format("the axes '{}' and '{}' both set '{}' in one cell; set "
                        "it in only one, or keep them "
                        "apart with 'when'",
                        other->name, axis.name, entry->key));
      }
    }
    applied.emplace_back(&axis, &sets);
    merge_into(shared, sets);
  }
  return shared;
}

}  // namespace

Grid expand_grid(const Study& study) {
  auto choices = all_choices(study);
  for (const auto& exclusion : study.exclusions) {
    if (std::ranges::none_of(choices, [&](const auto& one) {
          return holds(exclusion.where, one);
        })) {
      exclusion.place.fail(
          "no cell has these levels together; correct this entry or remove it");
    }
  }
  const auto shared = study.settings.to_json();
  Grid grid;
  for (auto& choice : choices) {
    auto levels = levels_of(study, choice);
    const auto exclusion = std::ranges::find_if(
        study.exclusions,
        [&](const Exclusion& one) { return holds(one.where, choice); });
    if (exclusion != study.exclusions.end()) {
      grid.excluded.push_back({std::move(levels), exclusion->reason});
    } else {
      auto settings = settings_of(study, choice, shared);
      grid.cells.push_back(
          {std::move(choice), std::move(levels), std::move(settings)});
    }
  }
  if (grid.cells.empty()) {
    study.exclusions.front().place.fail(
        "'exclude' leaves no cell to run; remove an entry");
  }
  return grid;
}

Place place_of_setting(const Study& study, const Cell& cell,
                       const std::vector<std::string>& path) {
  std::vector<const Yaml*> sources = {&study.settings};
  for (size_t axis = 0; axis < cell.choice.size(); ++axis) {
    if (cell.choice[axis] >= 0) {
      sources.push_back(&study.axes[axis].levels[cell.choice[axis]].settings);
    }
  }
  const auto* runner =
      study.document.find(path.empty() ? "runner" : "settings");
  Place nearest = runner ? runner->key_place : study.document.place;
  size_t deepest = 1;
  for (const auto* node : sources) {
    size_t depth = 0;
    for (; depth < path.size() && node->find(path[depth]); ++depth)
      node = node->find(path[depth]);
    if (depth < deepest) continue;
    deepest = depth;
    // A listed level may stand many lines below its axis's name.
    const bool own_line =
        node->is_scalar() && node->place.line != node->key_place.line;
    nearest = own_line ? node->place : node->key_place;
  }
  return nearest;
}

}  // namespace ablate
