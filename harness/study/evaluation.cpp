#include "harness/study/evaluation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "harness/study/command_line.h"
#include "harness/study/keys.h"

namespace ablate {
namespace {

bool is_at_or_below(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) &&
         (path.size() == outer.size() || path[outer.size()] == '.');
}

bool overlaps_any(const std::string& path, const std::set<std::string>& all) {
  return std::ranges::any_of(all, [&](const std::string& other) {
    return is_at_or_below(path, other) || is_at_or_below(other, path);
  });
}

std::vector<Yaml> listed_under(const Yaml& evaluate, std::string_view key) {
  const auto* list = evaluate.find(key);
  return list && !list->is_null() ? list->one_or_many() : std::vector<Yaml>{};
}

/// The trainer may read any setting from $ABLATE_JOB, so that no argument names
/// one does not show that it can be kept from the training.
void read_own_settings(const Yaml& evaluate, Study& study) {
  std::set<std::string> known = study.axis_settings;
  add_paths(study.settings, known);
  const auto in_training = names_used(study.command);
  for (const auto& name : listed_under(evaluate, "own_settings")) {
    const auto path = name.word();
    if (!known.contains(path)) {
      name.place.fail(fmt::format("'{}' is not a setting; {}", path,
                                  suggest(path, {known.begin(), known.end()})));
    }
    if (overlaps_any(path, in_training)) {
      name.place.fail(fmt::format(
          "'command' uses {}, so it decides the training; remove it here",
          path));
    }
    study.evaluation->own_settings.insert(path);
  }
  std::vector<std::string> doubtful;
  for (const auto& name : names_used(study.evaluation->command)) {
    if (known.contains(name) && !overlaps_any(name, in_training) &&
        !is_evaluations_own(study, name))
      doubtful.push_back(name);
  }
  if (doubtful.empty()) return;
  if (const auto* own = evaluate.find("own_settings")) {
    if (in_training.contains("ABLATE_JOB")) return;
    study.notes.push_back(own->place.describe(fmt::format(
        "each value of '{}' gets a training of its own; list it here unless "
        "the trainer reads it from $ABLATE_JOB",
        fmt::join(doubtful, "', '"))));
    return;
  }
  evaluate.key_place.fail(fmt::format(
      "only the evaluation's arguments use '{}'. So that changing that trains "
      "nothing, write 'evaluate: {{command: [...], own_settings: [{}]}}'; or, "
      "if the trainer reads it from $ABLATE_JOB, 'own_settings: []'",
      fmt::join(doubtful, "', '"), fmt::join(doubtful, ", ")));
}

void read_evaluation_inputs(const Yaml& evaluate, Study& study) {
  const auto* inputs = evaluate.find("inputs");
  if (inputs && !study.inputs) {
    inputs->key_place.fail(
        "the study has no 'inputs', so Ablate observes what both commands "
        "read; remove this");
  }
  if (study.inputs && !inputs) {
    evaluate.key_place.fail(
        "the study lists its 'inputs', so list the evaluation's too, as in "
        "'evaluate: {command: [...], inputs: [score.py, data/test]}'");
  }
  study.evaluation->inputs = listed_under(evaluate, "inputs");
}

void remove_own_settings(const Study& study, Yaml& map,
                         const std::string& prefix) {
  for (auto entry = map.children.begin(); entry != map.children.end();) {
    const auto path = prefix + entry->key;
    const bool had_entries = entry->is_map() && !entry->children.empty();
    if (had_entries) remove_own_settings(study, *entry, path + '.');
    const bool goes = is_evaluations_own(study, path) ||
                      (had_entries && entry->children.empty());
    entry = goes ? map.children.erase(entry) : std::next(entry);
  }
}

}  // namespace

void read_evaluation(Study& study) {
  const auto* evaluate = study.document.find("evaluate");
  if (!evaluate || evaluate->is_null()) return;
  if (study.command.empty()) {
    evaluate->key_place.fail(
        "a built-in runner scores its own models; remove 'evaluate', or add a "
        "named test set to its settings");
  }
  const auto* command = evaluate;
  if (evaluate->is_map()) {
    evaluate->allow_keys(study_keys("evaluate"));
    command = evaluate->find("command");
    if (!command) {
      evaluate->key_place.fail(
          "nothing says what to run; add 'command: [python3, score.py]' here");
    }
  }
  study.evaluation = Evaluation{.command = read_command(*command)};
  read_own_settings(*evaluate, study);
  read_evaluation_inputs(*evaluate, study);
}

bool is_evaluations_own(const Study& study, std::string_view path) {
  return study.evaluation &&
         std::ranges::any_of(
             study.evaluation->own_settings,
             [&](const std::string& own) { return is_at_or_below(path, own); });
}

Yaml settings_for_training(const Study& study, Yaml settings) {
  remove_own_settings(study, settings, "");
  return settings;
}

}  // namespace ablate
