#pragma once

#include <string>
#include <vector>

#include "harness/queue/queue.h"

namespace ablate {

/// Warns of an entry of `splits` that matches none of the `logged` names, and
/// of a name that seems meant as the study's metric but makes another.
void warn_of_names(Database& database, const Assignment& assignment,
                   const std::vector<std::string>& logged, Outcome& outcome);

/// Fails a command that ended well and has no primary score, with what it did
/// leave and the line that the study lacks. `logged` is what its collector saw.
/// One that reported other scores as events is left to the database, which
/// lists them.
void fail_without_score(Database& database, const Assignment& assignment,
                        const std::vector<std::string>& logged,
                        Outcome& outcome);

}  // namespace ablate
