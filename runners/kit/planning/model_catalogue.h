#pragma once

#include <map>
#include <optional>
#include <set>

#include "model_zoo/families/family.h"
#include "model_zoo/hub/model_source.h"
#include "model_zoo/tokenizer/chat.h"
#include "runners/kit/planning/plan_builder.h"

namespace ablate {

/// A model whose configuration and tokenizer are here, and are usable.
struct PlannedModel {
  std::string folder;
  Json identity;
  std::vector<size_t> inputs;  // Places in Plan::input_sets.
  Architecture architecture;
  std::optional<Chat> chat;  // Of a decoder, if its runner needs one.
};

/// The models that a plan's runs name, each looked at once. Errors are
/// SettingErrors.
class ModelCatalogue {
 public:
  ModelCatalogue(std::filesystem::path study_folder, PlanBuilder& plan,
                 bool preview)
      : study_folder_(std::move(study_folder)),
        plan_(plan),
        preview_(preview) {}

  /// Downloads no weights. Null if this is a preview and the Hub does not
  /// give the model. `setting` is the one that names it. A refusal suggests
  /// families of these `kinds`.
  const PlannedModel* find(const std::string& name, const std::string& revision,
                           const std::string& setting, bool needs_chat,
                           const std::set<ModelKind>& kinds);

  /// Of a model that find() gave.
  void fetch_weights(const PlannedModel& model, const std::string& setting);

  /// A sentence for each model that find() could not give.
  const std::vector<std::string>& unreachable() const { return unreachable_; }

 private:
  PlannedModel inspect(ModelSource& source, bool needs_chat);

  std::filesystem::path study_folder_;
  PlanBuilder& plan_;
  bool preview_;
  std::map<std::pair<std::string, std::string>, std::optional<PlannedModel>>
      models_;
  std::map<const PlannedModel*, ModelSource> unfetched_;
  std::vector<std::string> unreachable_;
};

/// The modules that target names such as "q" mean in this architecture.
std::vector<std::string> modules_for(const Architecture& architecture,
                                     const std::vector<std::string>& targets);

}  // namespace ablate
