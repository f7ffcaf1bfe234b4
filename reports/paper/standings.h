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
};

/// Every number of a table. It points into `measures`.
Standings standings_of(const Measures& measures,
                       const Arrangement& arrangement);

}  // namespace ablate::reports
