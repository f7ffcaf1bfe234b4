#pragma once

// What the commands and the dashboard's buttons both do to runs. Each returns
// what to tell the user, and throws InputError if it is refused.

#include "harness/queue/upkeep.h"

namespace ablate {

struct ActionReport {
  std::string done;
  std::vector<std::string> remarks;
  /// The study may have no job left, so its `on_end` may be due.
  bool may_have_ended = false;
};

ActionReport cancel_selection(Database& database, const Selection& selection);

/// With `fresh`, as retry_afresh().
ActionReport retry_selection(Database& database, const Workspace& workspace,
                             const Selection& selection, bool fresh);

/// Without a reason, takes them back in.
ActionReport discard_selection(Database& database, const Selection& selection,
                               const std::optional<std::string>& reason);

/// An empty text removes their notes.
ActionReport note_selection(Database& database, const Selection& selection,
                            const std::string& text);

}  // namespace ablate
