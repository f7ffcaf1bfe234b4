#pragma once

// The parts of the page that compares runs.

#include "harness/dashboard/pages.h"
#include "harness/results/comparison.h"
#include "harness/results/runs.h"

namespace ablate::dashboard {

struct Comparison {
  const Visit& visit;  // Its address names just these runs.
  std::vector<Json> runs;
  /// The places of the two whose code and outputs are shown.
  size_t left = 0;
  size_t right = 1;

  std::vector<std::int64_t> ids() const;
  std::string name(size_t place) const {
    return "Run " + run_number(runs[place]);
  }

  /// It comes back to this comparison, with these fields changed.
  reports::Form form(const std::string& id,
                     std::vector<reports::Field> fields) const;

  /// A column for each run.
  reports::Table table(const std::string& id, const std::string& row_title,
                       const ValuesByName& values,
                       reports::Entry (*entry_of)(const Json&)) const;
};

/// Takes out the names for which all runs have one value, and counts them.
size_t erase_alike(ValuesByName& values);

/// Commands, packages and machines. They are for the owner alone, as is the
/// code.
reports::Sections launch_sections(const Comparison& comparison,
                                  const std::vector<Json>& launches);
reports::Section code_section(const Comparison& comparison,
                              const std::vector<Json>& launches);

reports::Section output_section(const Comparison& comparison);

}  // namespace ablate::dashboard
