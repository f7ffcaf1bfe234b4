#pragma once

#include "runners/kit/runner.h"
#include "runners/tasks/classification/readers/label_settings.h"

namespace ablate {

struct ClassificationSettings {
  size_t max_length = 0;
  std::optional<Json> negative_label;

  /// `negative_label`, spelled as the reader spells a label.
  std::optional<std::string> negative() const;
};

const Fields<ClassificationSettings>& classification_fields();

/// In an untrained run's settings: each task's commonest training label.
constexpr auto kMajority = "majority";

/// How many texts a model classifies together.
constexpr size_t kTextsAtOnce = 32;

/// The tuned model, or else the majority baseline.
std::unique_ptr<TaskModel> load_classifier(const ModelContext& context);

struct ClassSize {
  Label label;
  size_t examples = 0;
};

/// The classes that the examples have, in the order of a model's outputs.
std::vector<ClassSize> class_sizes(Examples examples);

/// Refuses labels that cannot be meant, and notes those that training lacks.
/// Returns a line for each split, for `ablate plan`.
std::vector<std::string> check_labels(TaskData& data, PlanBuilder& plan,
                                      std::set<std::string>& all_classes);

}  // namespace ablate
