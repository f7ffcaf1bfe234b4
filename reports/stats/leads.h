#pragma once

#include "reports/stats/cells.h"

namespace ablate::reports {

/// Gives each group that recommends a cell its Group::close_rivals, from among
/// `cells`.
void find_close_rivals(const Results& results, const std::vector<Cell>& cells,
                       std::vector<Group>& groups);

}  // namespace ablate::reports
