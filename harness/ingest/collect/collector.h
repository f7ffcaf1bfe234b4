#pragma once

#include "harness/system/process.h"

namespace ablate {

/// Gathers what one attempt logs by other means than events, from threads of
/// its own, so that it goes on while the database is down.
class Collector {
 public:
  Collector() = default;
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  /// Adds what the command needs in order to reach it.
  virtual void prepare(Environment& /*environment*/) const {}

  /// Takes what is left once the command has ended. One that did not end by
  /// itself, and with success, may have left a file half written.
  virtual void finish(bool succeeded) = 0;
};

}  // namespace ablate
