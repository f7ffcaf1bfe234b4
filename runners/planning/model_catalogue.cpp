#include "runners/planning/model_catalogue.h"

#include <algorithm>

#include "runners/planning/settings.h"

namespace ablate {

void ModelCatalogue::check(const Json& settings) { entry_for(settings); }

ModelCatalogue::Entry& ModelCatalogue::entry_for(const Json& settings) {
  const std::pair<std::string, std::string> name(settings.at("model"),
                                                 settings.at("revision"));
  if (!entries_.contains(name)) {
    blaming({"model"}, [&] {
      ModelSource source(name.first, name.second, study_folder_);
      auto architecture = read_architecture(source.folder());
      entries_.emplace(name, Entry{std::move(source), std::move(architecture)});
    });
  }
  return entries_.at(name);
}

const PlannedModel& ModelCatalogue::fetch(const Json& settings) {
  auto& entry = entry_for(settings);
  if (entry.fetched) return *entry.fetched;
  return blaming({"model"}, [&]() -> const PlannedModel& {
    auto& source = entry.source;
    source.fetch_weights();
    const auto folder = source.folder();

    // In the stored type, loading reads only headers and checks every shape.
    const Weights stored(folder, {});
    load_model(folder, {.type = stored.stored_type()});

    std::vector<size_t> inputs;
    if (!source.inputs().empty()) {
      inputs.push_back(plan_.add_inputs(source.inputs()));
    }
    return entry.fetched.emplace(PlannedModel{
        folder.string(), source.identity(), inputs, entry.architecture,
        stored.stored_bytes(), stored.stored_type(), Chat(folder)});
  });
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
