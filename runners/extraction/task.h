#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "runners/corpora/document.h"
#include "runners/planning/settings.h"

namespace ablate {

const SettingTable& task_settings();

/// Checks one entry of `tasks`, and fills in its defaults.
Json resolve_task(const std::string& name, const Json& given);

/// A resolved entry of `tasks`.
class Task {
 public:
  Task(std::string name, Json settings, std::filesystem::path study_folder)
      : name_(std::move(name)),
        settings_(std::move(settings)),
        study_folder_(std::move(study_folder)) {}

  const std::string& name() const { return name_; }
  const Json& settings() const { return settings_; }

  std::string question() const { return settings_.at("question"); }
  std::string empty_answer() const { return settings_.at("empty_answer"); }
  size_t field_count() const { return settings_.at("fields").size(); }

  /// The question that asks for each type.
  std::map<std::string, std::string> entity_questions() const {
    return settings_.at("entity_types");
  }

  /// Validation, if the task has it, and test.
  std::vector<std::string> scored_splits() const;

  std::filesystem::path file(const std::string& split) const;

  /// Within the split's limit. Throws SettingError.
  std::vector<Document> read(const std::string& split) const;

  SettingPath place_of(const std::string& setting) const {
    return {"tasks", name_, setting};
  }

 private:
  std::string name_;
  Json settings_;
  std::filesystem::path study_folder_;
};

}  // namespace ablate
