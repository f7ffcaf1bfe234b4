#pragma once

// What a report must say about runs that were made elsewhere. Each function
// gives nothing for a study that Ablate ran.

#include <span>
#include "reports/render/document.h"
#include "reports/sections/wording.h"
#include "reports/stats/results.h"

namespace ablate::reports {

std::vector<Paragraph> import_caveats(const Results& results);

/// Names the settings that change with an axis and, unless they affect all of
/// its `contrasts`, those that they do.
std::vector<std::string> confounding_sentences(
    const Wording& words, std::span<const Contrast> contrasts);

/// Whole sentences for the methods paragraph, each after a space.
std::string import_method(const Results& results);

/// Follows a number of runs that are unresolved.
const char* awaited_words(const Results& results);

}  // namespace ablate::reports
