#include "runners/planning/plan_builder.h"

namespace ablate {

void PlanBuilder::start_run(Json settings) {
  plan_.runs.push_back({.settings = std::move(settings)});
  run_keys_.clear();
}

size_t PlanBuilder::add_inputs(InputSet inputs) {
  plan_.input_sets.push_back(std::move(inputs));
  return plan_.input_sets.size() - 1;
}

size_t PlanBuilder::add_input_file(const std::filesystem::path& path) {
  if (!files_.contains(path)) {
    files_.emplace(path, add_inputs({describe_input(path)}));
  }
  return files_.at(path);
}

void PlanBuilder::add_note(const std::string& note) {
  if (notes_.insert(note).second) plan_.notes.push_back(note);
}

Plan PlanBuilder::finish(std::vector<std::string> metrics) && {
  plan_.metrics = std::move(metrics);
  return std::move(plan_);
}

}  // namespace ablate
