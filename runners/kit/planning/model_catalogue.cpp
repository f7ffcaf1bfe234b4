#include "runners/kit/planning/model_catalogue.h"

#include <fmt/format.h>

#include <algorithm>

#include "model_zoo/families/family_choice.h"
#include "model_zoo/tokenizer/vocabulary.h"
#include "runners/kit/planning/settings.h"

namespace ablate {

namespace {

void fetch_and_check_weights(ModelSource& source) {
  source.fetch_weights();
  // In the stored type, loading reads only headers and checks every shape.
  const Weights stored(source.folder(), {});
  const Placement placement{.type = stored.stored_type()};
  if (read_architecture(source.folder()).kind == ModelKind::kEncoder) {
    load_encoder(source.folder(), placement);
  } else {
    load_model(source.folder(), placement);
  }
}

}  // namespace

const PlannedModel* ModelCatalogue::find(const std::string& name,
                                         const std::string& revision,
                                         const std::string& setting,
                                         bool needs_chat,
                                         const std::set<ModelKind>& kinds) {
  const auto [entry, fresh] = models_.try_emplace({name, revision});
  auto& model = entry->second;
  if (!fresh) return model ? &*model : nullptr;
  return at_setting({setting}, [&]() -> const PlannedModel* {
    try {
      ModelSource source(name, revision, study_folder_);
      require_known_family(source.folder(), kinds);
      const auto* found = &model.emplace(inspect(source, needs_chat));
      if (found->inputs.empty()) unfetched_.emplace(found, std::move(source));
      return found;
    } catch (const ModelUnreachable& error) {
      if (!preview_) throw;
      unreachable_.push_back(fmt::format(
          "{}: its architecture, lengths, memory, time and finished jobs. "
          "Cause: {}",
          name, error.what()));
      return nullptr;
    }
  });
}

PlannedModel ModelCatalogue::inspect(ModelSource& source, bool needs_chat) {
  auto architecture = read_architecture(source.folder());
  // A folder is known by its weights. A missing tokenizer is refused there too.
  const bool local = !source.inputs().empty();
  if (local || !has_tokenizer(source.folder())) {
    fetch_and_check_weights(source);
  }
  std::vector<size_t> inputs;
  if (local) inputs.push_back(plan_.add_inputs(source.inputs()));
  std::optional<Chat> chat;
  if (needs_chat && architecture.kind == ModelKind::kDecoder)
    chat.emplace(source.folder());
  return {source.folder().string(), source.identity(), std::move(inputs),
          std::move(architecture), std::move(chat)};
}

void ModelCatalogue::fetch_weights(const PlannedModel& model,
                                   const std::string& setting) {
  if (auto source = unfetched_.extract(&model)) {
    at_setting({setting}, [&] { fetch_and_check_weights(source.mapped()); });
  }
}

std::vector<std::string> modules_for(const Architecture& architecture,
                                     const std::vector<std::string>& targets) {
  std::vector<std::string> modules;
  for (const auto& module : architecture.modules) {
    if (std::ranges::find_first_of(module.targets, targets) !=
        module.targets.end()) {
      modules.push_back(module.name);
    }
  }
  return modules;
}

}  // namespace ablate
