#pragma once

#include "harness/system/console.h"

namespace ablate::imports {

/// Only on a terminal. No lines clear what was shown.
inline void show_progress(std::vector<std::string> lines) {
  if (progress_is_on_terminal()) show_live_lines(std::move(lines));
}

}  // namespace ablate::imports
