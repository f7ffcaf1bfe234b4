#include "runners/extraction/preview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runners/training/fine_tuning.h"
#include "schema/wording.h"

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
      auto known = std::ranges::find(splits_, &task, &TaskSplits::first);
      if (known == splits_.end()) known = splits_.insert(known, {&task, {}});
      known->second[split] = material.data;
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

std::vector<PlanSection> Preview::sections(double work) const {
  return {
      {"Documents", data_lines()},
      {"Lengths", lengths_.lines()},
      {"Devices", device_lines(work)},
      {"Examples (⟦labelled tokens⟧; ↵ is a newline; … shortens the display)",
       example_lines(examples_)}};
}

std::vector<std::string> Preview::data_lines() const {
  std::vector<std::string> lines;
  bool trains = false;
  bool overlaps = false;
  for (const auto& [task, splits] : splits_) {
    std::vector<std::string> sizes;
    for (const std::string split : {"train", "validation", "test"}) {
      if (!splits.contains(split)) continue;
      const auto& data = *splits.at(split);
      sizes.push_back(fmt::format("{} {}", data.documents.size(), split));
      if (!data.left_out.empty()) {
        sizes.back() +=
            fmt::format(" ({} more left out)", data.left_out.size());
      }
      overlaps = overlaps || data.overlapping > 0;
    }
    trains = trains || splits.contains("train");
    auto line = fmt::format("{}: {}", task->name(), fmt::join(sizes, ", "));
    if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
  }
  if (trains && !overlaps) {
    lines.emplace_back(
        "No training text matches a validation, test or holdout text.");
  }
  return lines;
}

std::vector<std::string> Preview::device_lines(double work) const {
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
  // No GPU's speed is known here, so give the means to scale by one.
  constexpr double kTeraOperationsASecond = 100;
  constexpr double kLeastWorthSaying = 3600;
  if (const double seconds = work / kTeraOperationsASecond;
      seconds >= kLeastWorthSaying) {
    lines.push_back(fmt::format(
        "The jobs with an estimate come to {:.1e} operations: {} on a GPU that "
        "sustains {} TFLOP/s",
        work * 1e12, format_duration(seconds), kTeraOperationsASecond));
  }
  return lines;
}

}  // namespace ablate
