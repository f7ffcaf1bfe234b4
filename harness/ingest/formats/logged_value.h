#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ablate {

/// One number, as a trainer gave it to MLflow, TensorBoard or its own log.
struct LoggedValue {
  std::string name;
  /// MLflow and TensorBoard store a missing step as 0. A value that is known to
  /// have none is a result, and no point of a curve.
  std::optional<std::int64_t> step;
  double value = 0;
  double time = 0;  // When it was logged, in any unit; 0 if unknown.
};

}  // namespace ablate
