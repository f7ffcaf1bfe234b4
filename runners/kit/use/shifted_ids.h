#pragma once

#include <string>
#include <vector>

#include "runners/kit/planning/task.h"

namespace ablate {

/// For a `file` of predictions that have only these `ids`. Throws InputError if
/// they number the rows of the split or of its corpus from one less or one
/// more, as pandas does.
void refuse_shifted_ids(const std::string& file,
                        const std::vector<std::string>& ids, const Task& task,
                        const std::string& split);

}  // namespace ablate
