#pragma once

#include <map>
#include <optional>

#include "model_zoo/families/family.h"
#include "model_zoo/hub/model_source.h"
#include "model_zoo/tokenizer/chat.h"
#include "runners/planning/plan_builder.h"

namespace ablate {

/// A model whose files are on this machine, and were found to be usable.
struct PlannedModel {
  std::string folder;
  Json identity;
  std::vector<size_t> inputs;  // Places in Plan::input_sets.
  Architecture architecture;
  std::int64_t stored_bytes;
  c10::ScalarType stored_type;
  Chat chat;
};

/// The models that a plan's runs name, each looked at once. Errors are
/// SettingErrors.
class ModelCatalogue {
 public:
  ModelCatalogue(std::filesystem::path study_folder, PlanBuilder& plan)
      : study_folder_(std::move(study_folder)), plan_(plan) {}

  /// Refuses a missing or unsupported model without downloading its weights.
  void check(const Json& settings);

  const PlannedModel& fetch(const Json& settings);

 private:
  struct Entry {
    ModelSource source;
    Architecture architecture;
    std::optional<PlannedModel> fetched;
  };

  Entry& entry_for(const Json& settings);

  std::filesystem::path study_folder_;
  PlanBuilder& plan_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

/// The modules that target names such as "q" mean in this architecture.
std::vector<std::string> modules_for(const Architecture& architecture,
                                     const std::vector<std::string>& targets);

}  // namespace ablate
