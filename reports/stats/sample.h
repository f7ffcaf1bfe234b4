#pragma once

// Where runs are not matched, they are a sample of a group's cells.

#include <boost/unordered/unordered_flat_map.hpp>

#include "reports/stats/cell_model.h"
#include "reports/stats/estimate.h"
#include "reports/stats/omissions.h"
#include "reports/stats/scarce_levels.h"

namespace ablate::reports {

/// The cells that one side of a comparison averages over.
struct SampledSide {
  /// Places in Sample::observations, with weights that add up to one.
  std::vector<std::pair<size_t, double>> observed;
  size_t scored = 0;  // Runs.
  /// Runs that diverged where others might have finished.
  size_t diverged = 0;
};

struct SampledComparison {
  std::vector<SampledSide> sides;
  /// The comparison as a weighted sum of cells, with a result or not.
  std::vector<WeightedCell> cells;
  bool complete = true;       // They all have one.
  bool same_results = false;  // And each pair has the very same.
};

class Sample {
 public:
  Sample(const Pairing& pairing, const Group& group, TaskChoice task);

  const std::vector<Observation>& observations() const { return observations_; }

  /// Which of the other axes' scarce levels a comparison leaves out.
  enum class Without { kNone, kUntried, kScarce };

  bool has_scarce_levels() const { return !scarce_.empty(); }

  /// A setting counts if each side has a result or is still untried. No level
  /// is left out if nothing would remain.
  SampledComparison compare(const std::vector<Side>& sides,
                            Omissions* omissions = nullptr,
                            Without without = Without::kUntried) const;

 private:
  /// Scores compare only if they have the same tokenization and tasks.
  using Scale = std::pair<size_t, std::uint32_t>;

  Scale scale_of(const Observation& seen) const;
  Scale expected_scale(const Cell& cell) const;
  void find_scale_axis();
  /// Null if the cell has no result.
  const Observation* find(const Cell* cell) const;
  bool judge(std::span<const Cell* const> cells,
             const std::vector<double>& signs, Outcome& outcome) const;
  SampledComparison compare_without(const std::vector<Side>& sides,
                                    const std::vector<Choice>& deferred,
                                    Omissions* omissions) const;

  const Pairing& pairing_;
  TaskChoice task_;
  bool has_untried_ = false;
  std::vector<ScarceLevel> scarce_;
  std::vector<Observation> observations_;
  boost::unordered_flat_map<const Cell*, size_t> places_;
  /// If scales differ: the axis that best tells them apart, and by its levels
  /// (from kNoLevel on) the scale that an untried cell is taken to have.
  size_t scale_axis_ = 0;
  std::vector<Scale> scales_;
  /// Cells whose scale is not that of their level; no regression may use them.
  boost::unordered_flat_map<const Cell*, Scale> strays_;
};

}  // namespace ablate::reports
