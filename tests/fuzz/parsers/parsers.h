#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ablate::testing {

std::vector<std::string> fuzzed_parsers();

/// Whether the parser accepted the bytes. Throws if it fails other than by an
/// InputError, or gives something that breaks its contract.
bool feed_parser(std::string_view name, std::string_view bytes);

}  // namespace ablate::testing
