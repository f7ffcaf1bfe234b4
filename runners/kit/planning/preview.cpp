#include "runners/kit/planning/preview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/wording.h"
#include "model_zoo/ops/device.h"

namespace ablate {
namespace {

/// By the settings in which `all` differ: "hinted", or "beams=4".
std::set<std::string> names_of_variants(const std::set<Json>& some,
                                        const std::set<Json>& all) {
  std::set<std::string> names;
  for (const auto& variant : some) {
    std::vector<std::string> words;
    for (const auto& entry : variant.items()) {
      const auto& value = entry.value();
      if (std::ranges::all_of(all, [&](const Json& other) {
            return other.value(entry.key(), Json()) == value;
          })) {
        continue;
      }
      words.push_back((value.is_string() ? "" : entry.key() + "=") +
                      display(value));
    }
    names.insert(fmt::to_string(fmt::join(words, " ")));
  }
  return names;
}

}  // namespace

void Preview::add_job(const Cell& cell, const Estimates::Measured& measured) {
  const auto& settings = cell.settings;
  placements_.emplace(settings.at("precision"), settings.at("device"));
  if (measured.empty()) return;
  auto variant = settings_named(settings, info_.encoding);
  variant.erase("max_length");
  auto& cuts = cuts_[{settings.at("model"), settings.at("max_length")}];
  cuts.variants.insert(variant);
  for (const auto* one : measured) {
    for (const auto& [what, count] : one->lengths.cuts) {
      if (count == 0) continue;
      const auto& split = *one->split;
      const auto finding =
          fmt::format("{} {}: {} of {} {}", split.task->title_of(split.name),
                      split.name, count, one->lengths.tokens.size(), what);
      cuts.variants_by_finding[finding].insert(variant);
    }
  }
}

std::vector<PlanSection> Preview::sections(const std::vector<Job>& jobs) const {
  double work = 0;
  for (const auto& job : jobs) work += job.work;
  auto title = info_.noun + "s";
  title[0] = static_cast<char>(std::toupper(title[0]));
  return {{title, data_lines()},
          {"Lengths", length_lines()},
          {"Devices", device_lines(work)}};
}

std::vector<std::string> Preview::data_lines() const {
  std::vector<std::string> lines;
  std::set<std::vector<std::string>> shown;
  bool trains = false;
  bool overlaps = false;
  for (auto [data, own] : tasks_) {
    std::vector<std::string> sizes;
    for (const auto& name : data->task().all_splits()) {
      const auto* split = data->loaded(name);
      if (split == nullptr) continue;
      sizes.push_back(fmt::format("{} {}", split->examples.size(), name));
      if (!split->left_out.empty())
        sizes.back() +=
            fmt::format(" ({} more left out)", split->left_out.size());
      trains = trains || name == "train";
      overlaps = overlaps || split->overlapping > 0;
    }
    for (auto& line : own) line.insert(0, "  ");
    own.insert(own.begin(), fmt::format("{}: {}", data->task().title(),
                                        fmt::join(sizes, ", ")));
    if (shown.insert(own).second)
      std::ranges::move(own, std::back_inserter(lines));
  }
  if (trains && !overlaps) {
    lines.emplace_back(
        "No training text matches a validation, test or holdout text.");
  }
  return lines;
}

std::vector<std::string> Preview::length_lines() const {
  std::vector<std::string> lines;
  for (const auto& [model, cuts] : cuts_) {
    const auto& [all, findings] = cuts;
    lines.push_back(fmt::format("{}, {} tokens:{}", model.first, model.second,
                                findings.empty() ? " nothing is cut" : ""));
    for (const auto& [finding, variants] : findings) {
      lines.push_back("  " + finding);
      if (variants == all) continue;
      lines.back() += fmt::format(
          ", in {}", fmt::join(names_of_variants(variants, all), ", "));
    }
  }
  return lines;
}

std::vector<std::string> Preview::device_lines(double work) const {
  std::vector<std::string> lines;
  for (const auto& [precision, device] : placements_) {
    try {
      const auto placement = placement_for(precision, device);
      // Asking a GPU would take memory from the jobs that are on it.
      const bool gpu = is_gpu(placement.device);
      const bool emulated = !gpu && is_emulated(placement);
      lines.push_back(fmt::format(
          "{} {} on this machine's {}{}", precision,
          emulated ? "is emulated" : "runs", gpu ? "GPU" : "CPU",
          emulated ? ": its rounding and overflow, not its speed" : ""));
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
