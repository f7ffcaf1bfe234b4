#pragma once

#include "reports/sections/report.h"
#include "reports/sections/wording.h"

namespace ablate::reports {

struct TitledTable {
  std::string title;
  Table table;
};

/// For each two axes that interact, each one's effects at the other's levels.
std::vector<TitledTable> effects_by_level(const Wording& words);

/// Such as "+5.0 with small, and −4.1 with large".
std::string reversal_phrase(const Wording& words, const Reversal& reversal);

/// Empty if no interaction could be looked for.
Sections interaction_sections(const Report& report);

}  // namespace ablate::reports
