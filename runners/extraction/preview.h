#pragma once

#include <map>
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

  /// `work` is that of all the jobs, in tera-operations.
  std::vector<PlanSection> sections(double work) const;

 private:
  using TaskSplits =
      std::pair<const Task*, std::map<std::string, const SplitData*>>;

  std::vector<std::string> data_lines() const;
  std::vector<std::string> device_lines(double work) const;

  std::vector<TaskSplits> splits_;
  std::vector<FormatExample> examples_;
  std::set<std::pair<std::string, std::string>> placements_;
  LengthCheck lengths_;
};

}  // namespace ablate
