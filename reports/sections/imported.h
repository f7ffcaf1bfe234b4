#pragma once

// What a report must say about runs that were made elsewhere. Each function
// gives nothing for a study that Ablate ran.

#include "reports/render/document.h"
#include "reports/stats/results.h"

namespace ablate::reports {

std::vector<Paragraph> import_caveats(const Results& results);

/// Names the settings that change with this axis.
std::string confounding_sentence(const Results& results, size_t axis);

/// Whole sentences for the methods paragraph, each after a space.
std::string import_method(const Results& results);

/// Follows a number of runs that are unresolved.
const char* awaited_words(const Results& results);

}  // namespace ablate::reports
