#pragma once

#include <fmt/format.h>

#include "harness/cli/on_end.h"
#include "harness/scheduler/run_actions.h"
#include "harness/system/console.h"

namespace ablate {

/// Prints what was done, and runs the study's `on_end` if that has ended it.
/// Returns the exit status.
inline int conclude(Session& session, const Selection& selection,
                    const ActionReport& report) {
  fmt::print("{}\n", printable(report.done));
  for (const auto& remark : report.remarks) say(remark);
  if (report.may_have_ended) run_end_hooks(session, {selection.study.id});
  return 0;
}

}  // namespace ablate
