#pragma once

#include "reports/paper/arrangement.h"
#include "reports/paper/systems.h"

namespace ablate::reports {

/// The systems that differ only in the axes that a table compares.
struct Rivals {
  const Measure* measure = nullptr;
  std::vector<System> systems;
};

struct Standings {
  /// Its levels of the compared axes; the others are open.
  Levels baseline;
  bool every_pair = false;  // See compare_systems().
  std::vector<Rivals> rivals;
  /// Levels of other axes at which none of the compared ones exists.
  std::vector<std::string> absent;
};

/// Every number of a table. It points into `measures`.
Standings standings_of(const Measures& measures, const Arrangement& arrangement,
                       const Names& names);

}  // namespace ablate::reports
