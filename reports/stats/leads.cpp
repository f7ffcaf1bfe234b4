#include "reports/stats/leads.h"

#include <algorithm>
#include <cmath>

#include "reports/stats/inference.h"

namespace ablate::reports {
namespace {

/// The variance of a validation score between seeds, over all cells.
struct PooledVariance {
  double squares = 0;
  double freedom = 0;
  std::vector<const Cell*> cells;

  void add(const Cell& cell) {
    cells.push_back(&cell);
    if (!cell.validation.sd) return;
    const auto own = static_cast<double>(cell.validation.n - 1);
    squares += own * std::pow(*cell.validation.sd, 2);
    freedom += own;
  }
};

/// Seed by seed if the cells share two or more, and otherwise by their means.
Lead lead_over(const Cell& rival, const Cell& chosen,
               const PooledVariance& pooled, double sign) {
  std::vector<double> differences;
  for (const Run* own : chosen.runs) {
    const Run* other = rival.run_with(own->seed);
    if (other != nullptr && own->validation && other->validation)
      differences.push_back(sign * (*own->validation - *other->validation));
  }
  const Summary paired = summarise(differences);
  Lead lead{&rival, paired.mean.value_or(sign * (*chosen.validation.mean -
                                                 *rival.validation.mean))};
  const auto share = [](size_t runs) { return 1 / static_cast<double>(runs); };
  Noise noise{.seeds = paired.n};
  if (paired.sd) {
    noise.seed_variance = std::pow(*paired.sd, 2) * share(paired.n);
  } else if (pooled.freedom > 0) {
    noise.seed_variance = pooled.squares / pooled.freedom *
                          (paired.n == 1 ? 2
                                         : share(chosen.validation.n) +
                                               share(rival.validation.n));
    noise.seed_freedom = pooled.freedom;
  } else {
    return lead;
  }
  lead.reach = *noise.seed_variance > 0 ? noise.half_width(0.95) : 0;
  return lead;
}

}  // namespace

void find_close_rivals(const Results& results, const std::vector<Cell>& cells,
                       std::vector<Group>& groups) {
  std::map<Levels, PooledVariance> by_group;
  for (const Cell& cell : cells) {
    if (cell.validation.mean)
      by_group[keep_role(results, cell.levels, Role::kBy)].add(cell);
  }
  for (Group& group : groups) {
    if (group.recommended == nullptr) continue;
    const Cell& chosen = *group.recommended;
    const double rounding = 1e-12 * std::abs(*chosen.validation.mean);
    const PooledVariance& pooled = by_group[group.within];
    for (const Cell* rival : pooled.cells) {
      if (rival->diverged > chosen.diverged) continue;
      const Lead lead =
          lead_over(*rival, chosen, pooled, results.maximise ? 1 : -1);
      if (lead.size > rounding && (!lead.reach || lead.size <= *lead.reach))
        group.close_rivals.push_back(lead);
    }
    std::ranges::stable_sort(group.close_rivals, {}, &Lead::size);
  }
}

}  // namespace ablate::reports
