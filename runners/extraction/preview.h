#pragma once

#include <set>
#include <string>
#include <vector>

#include "runners/extraction/format_examples.h"
#include "runners/extraction/lengths.h"

namespace ablate {

/// What `ablate plan` says about a study's data, lengths, prompts and devices.
class Preview {
 public:
  /// `model` is null if it cannot be reached.
  void add_cell(const Json& settings, RunData& data, const PlannedModel* model);

  std::vector<PlanSection> sections() const;

 private:
  std::vector<std::string> data_lines() const;
  std::vector<std::string> device_lines() const;

  std::vector<const Material*> splits_;  // One for each, in the tasks' order.
  std::vector<FormatExample> examples_;
  std::set<std::pair<std::string, std::string>> placements_;
  LengthCheck lengths_;
};

}  // namespace ablate
