#include "reports/paper/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/table.h"
#include "reports/render/latex.h"

namespace ablate::reports {
namespace {

/// By its name, as a number in any spelling, or by its label.
int level_named(const Axis& axis, const std::string& word,
                std::string_view option) {
  std::vector<std::string> names;
  names.reserve(axis.levels.size());
  for (const Json& level : axis.levels) names.push_back(display(level));
  auto place = std::ranges::find(names, word) - names.begin();
  if (place == std::ssize(names)) {
    place = std::ranges::find(axis.levels, Json::parse(word, nullptr, false)) -
            axis.levels.begin();
  }
  if (place < std::ssize(names)) return static_cast<int>(place);
  for (const auto& [level, label] : axis.level_labels) {
    if (label.text == word) return level;
  }
  throw InputError(fmt::format("{}: '{}' is not a level of '{}'; {}", option,
                               word, axis.name, suggest(word, names)));
}

}  // namespace

void require_one_of(const std::string& word,
                    const std::vector<std::string>& known,
                    std::string_view kind, std::string_view option) {
  if (std::ranges::count(known, word) > 0) return;
  throw InputError(
      fmt::format("{}: there is no {} '{}'; {}", option, kind, word,
                  known.empty() ? "the study has none" : suggest(word, known)));
}

size_t axis_named(const Results& results, const std::string& name,
                  std::string_view option) {
  require_one_of(name, names_in(results.axes), "axis", option);
  return std::ranges::find(results.axes, name, &Axis::name) -
         results.axes.begin();
}

LevelChoices level_choices(const Results& results,
                           const std::vector<std::string>& assignments,
                           std::string_view option) {
  LevelChoices choices;
  for (const std::string& assignment : assignments) {
    const size_t sign = assignment.find('=');
    if (sign == std::string::npos) {
      throw InputError(fmt::format("{} needs AXIS=LEVEL, and '{}' has no '='",
                                   option, assignment));
    }
    const size_t axis = axis_named(results, assignment.substr(0, sign), option);
    if (results.axes[axis].role == Role::kTuned) {
      throw InputError(fmt::format(
          "{}: validation chooses '{}' for each cell, as it is under 'tune'; "
          "leave it out",
          option, results.axes[axis].name));
    }
    const int level =
        level_named(results.axes[axis], assignment.substr(sign + 1), option);
    if (std::ranges::count(choices[axis], level) == 0)
      choices[axis].push_back(level);
  }
  return choices;
}

bool is_chosen(const Levels& levels, const LevelChoices& choices) {
  return std::ranges::all_of(choices, [&](const auto& choice) {
    const int level = levels[choice.first];
    return level == kNoLevel || std::ranges::count(choice.second, level) > 0;
  });
}

Number width_in_points(const std::string& width) {
  if (width.empty()) return std::nullopt;
  if (width == "column") return kColumnWidth;
  if (width == "page") return kPageWidth;
  static const std::map<std::string_view, double> units{
      {"pt", 72 / 72.27}, {"in", 72}, {"cm", 72 / 2.54}, {"mm", 72 / 25.4}};
  double number = 0;
  const char* end = width.data() + width.size();
  const auto unit =
      units.find({std::from_chars(width.data(), end, number).ptr, end});
  const double points = unit == units.end() ? 0 : number * unit->second;
  if (points >= 140 && points <= 1440) return points;
  throw InputError(fmt::format(
      "--width is column, page, or a length from 5cm to 50cm such as 8cm, "
      "3.3in or 240pt; '{}' is none of these",
      width));
}

}  // namespace ablate::reports
