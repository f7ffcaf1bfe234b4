#include "harness/study/overrides.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "common/text.h"
#include "harness/study/keys.h"
#include "harness/study/study.h"

namespace ablate {
namespace {

void move_to(const Place& place, Yaml& value) {
  value.place = value.key_place = place;
  for (auto& child : value.children) move_to(place, child);
}

/// The entry at a dotted path, created as null if it is missing. An existing
/// key that has dots of its own is taken whole.
Yaml& entry_at(Yaml& map, const std::string& path, const Place& place) {
  if (!map.is_map() && !map.is_null()) {
    place.fail(
        fmt::format("{} is not a map, so it has no '{}'", map.subject(), path));
  }
  map.kind = Yaml::Kind::kMap;
  if (auto* whole = map.find(path)) return *whole;
  const auto dot = path.find('.');
  if (dot != std::string::npos) {
    return entry_at(entry_at(map, path.substr(0, dot), place),
                    path.substr(dot + 1), place);
  }
  return map.children.emplace_back(
      Yaml{.place = place, .key = path, .key_place = place});
}

/// What an axis becomes: the given values, or those of its named levels.
Yaml narrowed_axis(const Yaml& axis, const Yaml& value) {
  if (value.is_map()) return value;
  Yaml narrowed{.kind = Yaml::Kind::kList};
  narrowed.place = value.place;
  narrowed.children = value.one_or_many();
  if (!axis.is_map()) return narrowed;
  narrowed.kind = Yaml::Kind::kMap;
  for (auto& chosen : narrowed.children) {
    const auto* level = axis.find(chosen.word());
    if (level == nullptr) {
      std::vector<std::string> names(axis.children.size());
      std::ranges::transform(axis.children, names.begin(), &Yaml::key);
      value.place.fail(fmt::format("'{}' is not a level of '{}'; {}",
                                   chosen.text, axis.key,
                                   suggest(chosen.text, names)));
    }
    chosen = *level;
  }
  return narrowed;
}

/// Whether `--set` means a key of the file by this name. Some keys are also
/// common names for settings and axes.
bool is_file_key(const std::string& name, const Yaml& document) {
  if ((name == "repeats" || name == "budget" || name == "evaluate" ||
       name == "on_end") &&
      !document.find(name)) {
    for (const char* place : {"axes", "settings"}) {
      const auto* map = document.find(place);
      if (map && map->find(name)) return false;
    }
  }
  return std::ranges::count(study_keys(), name) > 0;
}

}  // namespace

void apply_override(const std::string& assignment, Yaml& document,
                    std::vector<std::string>& notes) {
  constexpr size_t kLongestKey = 500;
  const Place place{"--set " + assignment};
  const auto equals = assignment.find('=');
  if (equals == 0 || equals > kLongestKey) place.fail("write it as key=value");
  auto path = assignment.substr(0, equals);
  const auto text = assignment.substr(equals + 1);
  auto value = parse_yaml(text, place.source);
  if (std::ranges::count(text, '#') >
      std::ranges::count(to_text(value.to_json()), '#')) {
    place.fail(fmt::format(
        R"(YAML reads # as a comment; quote the value, as in --set "{}='{}'")",
        path, text));
  }
  move_to(place, value);

  const auto* axes = document.find("axes");
  if (!is_file_key(path.substr(0, path.find('.')), document)) {
    path.insert(0, axes && axes->find(path) ? "axes." : "settings.");
  }
  if (std::ranges::count(kReplicationKeys, path) > 0) {
    std::erase_if(document.children, [](const Yaml& entry) {
      return std::ranges::count(kReplicationKeys, entry.key) > 0;
    });
  }
  auto& entry = entry_at(document, path, place);
  if (path == "axes." + entry.key) value = narrowed_axis(entry, value);
  // A built-in runner refuses a misspelt setting; a command cannot.
  if (entry.is_null() && path.starts_with("settings.") &&
      document.find("command")) {
    notes.push_back(
        place.describe("the study file has no such setting, so this adds one"));
  }
  value.key = entry.key;
  value.key_place = place;
  entry = std::move(value);
}

}  // namespace ablate
