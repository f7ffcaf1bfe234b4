// `discard`, `note` and `redo`.

#include <fmt/format.h>

#include "common/errors.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/database/session.h"
#include "harness/queue/imported.h"
#include "harness/queue/versions.h"
#include "harness/scheduler/slurm.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {

Action define_discard(CLI::App& command) {
  const auto words = add_run_selection(command);
  auto* why = command.add_option("--why", "The reason, which reports give");
  const auto* undo =
      command.add_flag("--undo", "Take them back in")->excludes(why);
  return [=] {
    std::optional<std::string> reason;
    if (undo->empty()) {
      reason = why->empty() ? "" : as_valid_text(why->results().front());
      if (reason->find_first_not_of(" \t\n") == std::string::npos)
        throw InputError("say why with --why TEXT; reports give the reason");
    }
    Session session;
    const auto selection = select_current_runs(session.database(), *words);
    auto report = discard_selection(session.database(), selection, reason);
    if (reason) report.remarks.emplace_back("--undo reverses it.");
    return conclude(session, selection, report);
  };
}

Action define_note(CLI::App& command) {
  const auto words = std::make_shared<std::vector<std::string>>();
  command
      .add_option("runs", *words,
                  "A study, or ids of its runs; and then the text. An empty "
                  "text removes their notes")
      ->required();
  return [=] {
    if (words->size() < 2)
      throw InputError("give the runs and then the text, as in: note 12 'why'");
    Session session;
    const auto selection =
        select_runs(session.database(), {words->begin(), words->end() - 1});
    return conclude(
        session, selection,
        note_selection(session.database(), selection, words->back()));
  };
}

Action define_redo(CLI::App& command) {
  return [words = add_run_selection(command)] {
    Session session;
    const auto selection = select_current_runs(session.database(), *words);
    check_can_train(session.database(), selection.study);
    const auto runs = redo_runs(session.database(), selection);
    const auto sharing = runs - std::ssize(selection.runs);
    fmt::print(
        "Queued {} of {} to be done again{}. The earlier results stay in "
        "`history`.\n",
        count_of(runs, "run"), printable(selection.study.name),
        sharing > 0 ? fmt::format(", with {} that had the same jobs", sharing)
                    : "");
    say(fmt::format("If no worker is running, give `{} worker --until-idle`.",
                    invocation()));
    cancel_unwanted_in_slurm(session.database());
    return 0;
  };
}

}  // namespace ablate
