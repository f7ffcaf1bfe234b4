// `discard`, `note` and `redo`.

#include <fmt/format.h>

#include "common/errors.h"
#include "harness/cli/commands.h"
#include "harness/cli/on_end.h"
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
    const auto runs =
        count_of(discard_runs(session.database(), selection, reason), "run");
    const auto study = printable(selection.study.name);
    if (!reason) {
      fmt::print("Took {} of {} back in.\n", runs, study);
      return 0;
    }
    fmt::print("Discarded {} of {}. Nothing is deleted; --undo reverses it.\n",
               runs, study);
    cancel_unwanted_in_slurm(session.database());
    run_end_hooks(session, {selection.study.id});
    return 0;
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
    note_runs(session.database(), selection, words->back());
    fmt::print("{} {}.\n",
               words->back().empty() ? "Removed the notes of" : "Noted on",
               count_of(selection.runs.size(), "run"));
    return 0;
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
