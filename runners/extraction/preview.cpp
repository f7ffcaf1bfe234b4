#include "runners/extraction/preview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runners/training/fine_tuning.h"

namespace ablate {

void Preview::add_cell(const Json& settings, RunData& data,
                       const PlannedModel* model) {
  const std::string format = settings.at("format");
  placements_.emplace(settings.at("precision"), settings.at("device"));
  for (const auto& task : data.tasks()) {
    auto splits = task.scored_splits();
    if (settings.at("adapter") != kUntuned)
      splits.insert(splits.begin(), "train");
    FormatExample example{
        .format = format, .model = model, .model_name = settings.at("model")};
    for (const auto& split : splits) {
      const auto& material = data.material(task, split, format);
      if (std::ranges::count(splits_, material.data, &Material::data) == 0) {
        splits_.push_back(&material);
      }
      if (model) lengths_.add(material, *model, settings);
      if (split == "train") example.taught = &material;
      if (split == "test") example.asked = &material;
    }

    const auto merit = [](const FormatExample& one) {
      return std::tuple(!one.asked->task->entity_questions().empty(),
                        one.taught != nullptr, one.model != nullptr);
    };
    const auto known =
        std::ranges::find(examples_, format, &FormatExample::format);
    if (known == examples_.end()) {
      examples_.push_back(example);
    } else if (merit(example) > merit(*known)) {
      *known = example;
    }
  }
}

std::vector<PlanSection> Preview::sections() const {
  return {
      {"Documents", data_lines()},
      {"Lengths", lengths_.lines()},
      {"Devices", device_lines()},
      {"Examples (⟦labelled tokens⟧; ↵ is a newline; … shortens the display)",
       example_lines(examples_)}};
}

std::vector<std::string> Preview::data_lines() const {
  std::vector<std::string> lines;
  std::vector<const Task*> tasks;
  bool trains = false;
  bool overlaps = false;
  for (const auto* material : splits_) {
    const auto place = std::ranges::find(tasks, material->task) - tasks.begin();
    if (place == std::ssize(tasks)) {
      tasks.push_back(material->task);
      lines.push_back(material->task->name() + ": ");
    } else {
      lines[place] += ", ";
    }
    const auto& data = *material->data;
    lines[place] +=
        fmt::format("{} {}", data.documents.size(), material->split);
    if (!data.left_out.empty()) {
      lines[place] += fmt::format(" ({} more left out)", data.left_out.size());
    }
    trains = trains || material->split == "train";
    overlaps = overlaps || data.overlapping > 0;
  }
  std::set<std::string> seen;
  std::erase_if(lines,
                [&](const auto& line) { return !seen.insert(line).second; });
  if (trains && !overlaps) {
    lines.emplace_back(
        "No training text matches a validation, test or holdout text.");
  }
  return lines;
}

std::vector<std::string> Preview::device_lines() const {
  std::vector<std::string> lines;
  for (const auto& [precision, device] : placements_) {
    try {
      const auto placement = placement_for(precision, device);
      lines.push_back(fmt::format(
          "{} {} on this machine's {}{}", precision,
          is_emulated(placement) ? "is emulated" : "runs",
          placement.device.is_cpu() ? "CPU" : "GPU",
          is_emulated(placement) ? ": its rounding and overflow, not its speed"
                                 : ""));
    } catch (const InputError& error) {
      lines.push_back(
          fmt::format("{} with device {} cannot run on this machine: {}",
                      precision, device, error.what()));
    }
  }
  return lines;
}

}  // namespace ablate
