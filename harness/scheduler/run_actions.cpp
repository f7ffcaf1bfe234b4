#include "harness/scheduler/run_actions.h"

#include <fmt/format.h>

#include "common/wording.h"
#include "harness/queue/imported.h"
#include "harness/queue/retry_inputs.h"
#include "harness/queue/versions.h"
#include "harness/scheduler/reaper.h"
#include "harness/scheduler/slurm.h"
#include "harness/system/host.h"

namespace ablate {

ActionReport cancel_selection(Database& database, const Selection& selection) {
  const auto cancelled = cancel_runs(database, selection.runs);
  cancel_unwanted_in_slurm(database);
  return {.done = fmt::format("Cancelled {} of {}.", count_of(cancelled, "run"),
                              selection.study.name),
          .may_have_ended = true};
}

ActionReport retry_selection(Database& database, const Workspace& workspace,
                             const Selection& selection, bool fresh) {
  check_can_train(database, selection.study);
  Queue queue(database, workspace);
  reap_dead_workers(queue, workspace, true);
  const auto change = refresh_inputs(database, workspace, selection.study);
  const auto [queued, left_running] =
      fresh ? retry_afresh(database, workspace, selection.runs)
            : FreshRetry{retry_runs(database, selection.runs), 0};
  ActionReport report{fmt::format(
      "Queued {} of {} again.", count_of(queued, "job"), selection.study.name)};
  if (left_running > 0) {
    report.remarks.push_back(
        fmt::format("Left {} running; “cancel” first to start those afresh.",
                    count_of(left_running, "job")));
  }
  if (queued == 0) return report;
  if (change) {
    report.remarks.push_back(fmt::format(
        "{}, but those jobs get the files as submitted, like the other runs. "
        "Give “run” instead to use the new ones.",
        *change));
  }
  report.remarks.push_back(fmt::format(
      "If no worker is running, give “{} worker --until-idle”.", invocation()));
  return report;
}

ActionReport discard_selection(Database& database, const Selection& selection,
                               const std::optional<std::string>& reason) {
  const auto runs = count_of(discard_runs(database, selection, reason), "run");
  const std::string& study = selection.study.name;
  if (!reason) return {fmt::format("Took {} of {} back in.", runs, study)};
  cancel_unwanted_in_slurm(database);
  return {.done = fmt::format("Discarded {} of {}. Nothing is deleted.", runs,
                              study),
          .may_have_ended = true};
}

ActionReport note_selection(Database& database, const Selection& selection,
                            const std::string& text) {
  note_runs(database, selection, text);
  return {fmt::format("{} {}.",
                      text.empty() ? "Removed the notes of" : "Noted on",
                      count_of(selection.runs.size(), "run"))};
}

}  // namespace ablate
