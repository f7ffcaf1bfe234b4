#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ablate {

/// The lines that a terminal would be left with: no colours, and only the last
/// drawing of each progress bar.
std::vector<std::string> settled_lines(std::string_view log);

}  // namespace ablate
