#pragma once

#include <thread>

#include "harness/database/session.h"
#include "harness/queue/end_hooks.h"

namespace ablate {

/// Runs the `on_end` of each study in scope that has ended, unless another
/// process has. A command that fails is reported, and changes nothing else.
void run_end_hooks(Session& session, const HookScope& scope);

/// The same for a worker that Slurm started. Its node may have no way out to
/// the network, so it first leaves them to the `run` that submitted it.
void run_end_hooks_on_node(Session& session);

/// While it exists, does as run_end_hooks() every second, through outages.
class EndHookWatch {
 public:
  EndHookWatch(Session& session, const HookScope& scope);

 private:
  std::jthread thread_;
};

}  // namespace ablate
