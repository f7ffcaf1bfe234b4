#include "harness/study/name.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"
#include "harness/study/study.h"

namespace ablate {

std::optional<std::string> fault_of_study_name(const std::string& name) {
  // It names a view and a file, and is typed as an argument.
  const bool unfit = std::ranges::any_of(
      name, [](unsigned char letter) { return letter < ' ' || letter == '/'; });
  if (!unfit && !name.empty() && is_utf8(name) &&
      name.size() <= kMaxNameLength && name.find_first_of(".-") != 0) {
    return std::nullopt;
  }
  return fmt::format(
      "a study's name has at most {} bytes and no '/', and does not start with "
      "'.' or '-'",
      kMaxNameLength);
}

}  // namespace ablate
