#pragma once

#include <stdexcept>

namespace ablate {

/// Numbers stopped being finite. This is a result of the settings, not a fault.
class Diverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ablate
