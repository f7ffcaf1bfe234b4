#pragma once

#include <string>
#include <vector>

#include "harness/study/grid.h"
#include "harness/study/study.h"

namespace ablate {

/// A study's `command` for one run, with each {setting}, {seed} and ${VARIABLE}
/// replaced. An argument such as --ratio={ratio} is left out of the cells in
/// which `when` rules its axis out. A ${VARIABLE} that is not set stays, for a
/// shell or the worker to replace.
std::vector<std::string> command_line(const Study& study, const Cell& cell,
                                      std::int64_t seed);

}  // namespace ablate
