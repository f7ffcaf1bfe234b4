#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "common/text.h"
#include "common/wording.h"
#include "runners/kit/datasets/tally.h"
#include "runners/tasks/classification/classification.h"

namespace ablate {
namespace {

/// Ratings in half stars are classes; more fractions than this are
/// measurements.
constexpr std::ptrdiff_t kMostFractions = 10;

std::string listing(const std::vector<ClassSize>& classes) {
  std::vector<std::string> parts;
  parts.reserve(classes.size());
  for (const auto& [label, examples] : classes)
    parts.push_back(fmt::format("{} ({})", label.name, examples));
  return first_few(parts);
}

/// Equal for labels that are surely one class, typed in two ways.
std::string without_accidents(const std::string& label) {
  auto plain = comparable(label);
  if (plain.ends_with('.')) plain.pop_back();
  return plain;
}

void check_training_classes(const Task& task,
                            const std::vector<ClassSize>& classes) {
  if (classes.size() < 2) {
    throw SettingError(
        task.place_of("train"),
        fmt::format("the training examples have only the class {}; if the file "
                    "is sorted by label, raise limit.train",
                    listing(classes)));
  }
  const auto is_fraction = [](const ClassSize& one) {
    return one.label.number && std::fmod(*one.label.number, 1) != 0;
  };
  if (std::ranges::count_if(classes, is_fraction) > kMostFractions) {
    throw SettingError(
        task.place_of("label_column"),
        "the labels look like measurements, and this runner does "
        "no regression; if they are classes, list them in classes");
  }
}

/// "In ood.csv, the test:ood split", to begin a note.
std::string split_in_file(const Split& split) {
  return fmt::format("In {}, the {} split", split.task->title_of(split.name),
                     split.name);
}

void note_conflicts(const Split& split, PlanBuilder& plan) {
  std::unordered_map<std::string_view, std::string_view> first_labels;
  std::set<std::string_view> texts;
  std::vector<std::string> ids;
  for (const auto& example : split.examples) {
    const auto& label = example.as<LabelledText>().label.name;
    if (first_labels.try_emplace(example.text, label).first->second != label &&
        texts.insert(example.text).second)
      ids.push_back(example.id);
  }
  if (ids.empty()) return;
  plan.add_note(fmt::format(
      "{} has {} with more than one label ({}).{}", split_in_file(split),
      count_of(ids.size(), "text"), first_few(ids),
      split.examples[0].as<LabelledText>().second
          ? ""
          : " If another column tells them apart, set pair_column."));
}

}  // namespace

std::vector<ClassSize> class_sizes(Examples examples) {
  std::map<std::string_view, ClassSize> by_name;
  for (const auto& example : examples) {
    const auto& label = example.as<LabelledText>().label;
    ++by_name.try_emplace(label.name, label).first->second.examples;
  }
  std::vector<ClassSize> classes;
  classes.reserve(by_name.size());
  for (const auto& [name, size] : by_name) classes.push_back(size);
  std::ranges::stable_sort(classes, {},
                           [](const auto& one) { return one.label.number; });
  return classes;
}

std::vector<std::string> check_labels(TaskData& data, PlanBuilder& plan,
                                      std::set<std::string>& all_classes) {
  const auto& task = data.task();
  const auto& train = data.split("train").examples;
  const auto trained = class_sizes(train);
  check_training_classes(task, trained);
  std::set<std::string> known;
  for (const auto& one : trained) known.insert(one.label.name);
  const auto is_pair = [](const Example& one) {
    return one.as<LabelledText>().second.has_value();
  };

  const auto source = task.sources_of("train").front();
  std::map<std::string, std::string> spellings;
  std::vector<std::string> lines{describe_columns(
      source.path, label_column_fields().read(source.settings))};
  for (const auto& name : task.all_splits()) {
    const auto& split = data.split(name);
    const auto refuse = [&](const std::string& cause) {
      throw SettingError(task.place_of(split.role()), cause);
    };
    const auto pairs = std::ranges::count_if(split.examples, is_pair);
    if (pairs != (is_pair(train[0]) ? std::ssize(split.examples) : 0))
      refuse("some files have pairs and others single texts; set pair_column");
    const auto classes = class_sizes(split.examples);
    std::vector<ClassSize> unseen;
    for (const auto& one : classes) {
      const auto& own = one.label.name;
      const auto& first =
          spellings.try_emplace(without_accidents(own), own).first->second;
      if (first != own && !one.label.listed) {
        refuse(fmt::format(
            "the labels '{}' and '{}' differ only in case, spacing, a full "
            "stop or the form of a character; spell them alike, or list both "
            "in classes",
            first, own));
      }
      if (!known.contains(own)) unseen.push_back(one);
      all_classes.insert(own);
    }
    if (unseen.size() == classes.size()) {
      refuse(
          fmt::format("its labels are {}, but training has {}; if numbers "
                      "stand for names, list those in classes",
                      listing(classes), listing(trained)));
    }
    if (!unseen.empty()) {
      plan.add_note(
          fmt::format("{} has labels that training lacks: {}. Their "
                      "examples are kept, and every model gets them wrong.",
                      split_in_file(split), listing(unseen)));
    }
    note_conflicts(split, plan);
    lines.push_back(fmt::format("Classes in {}: {}.", name, listing(classes)));
  }
  return lines;
}

}  // namespace ablate
