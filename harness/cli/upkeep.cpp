// `cancel`, `retry`, `delete` and `gc`.

#include "harness/queue/upkeep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/errors.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/cli/question.h"
#include "harness/database/session.h"
#include "harness/queue/garbage.h"
#include "harness/scheduler/slurm.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

std::string describe_holdings(const Holdings& held) {
  std::vector<std::string> parts = {count_of(held.runs, "run")};
  for (const auto& [count, noun] :
       {std::pair(held.hidden_runs, "hidden run"),
        std::pair(held.earlier_versions, "earlier version"),
        std::pair(held.notes, "note"), std::pair(held.ratings, "rating")}) {
    if (count > 0) parts.push_back(count_of(count, noun));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_superseded(const Superseded& superseded) {
  return fmt::format("{} and {}",
                     count_of(superseded.versions, "earlier version"),
                     count_of(superseded.results, "superseded result"));
}

}  // namespace

std::shared_ptr<std::vector<std::string>> add_run_selection(CLI::App& command) {
  auto words = std::make_shared<std::vector<std::string>>();
  command.add_option("runs", *words, "A study, or ids of its runs")->required();
  return words;
}

Action define_cancel(CLI::App& command) {
  return [words = add_run_selection(command)] {
    Session session;
    const auto selection = select_current_runs(session.database(), *words);
    return conclude(session, selection,
                    cancel_selection(session.database(), selection));
  };
}

Action define_retry(CLI::App& command) {
  const auto* fresh = command.add_flag(
      "--fresh", "Discard all that they reported and saved, and start again");
  return [fresh, words = add_run_selection(command)] {
    Session session;
    const auto selection = select_current_runs(session.database(), *words);
    return conclude(session, selection,
                    retry_selection(session.database(), session.workspace(),
                                    selection, !fresh->empty()));
  };
}

Action define_delete(CLI::App& command) {
  const auto* name =
      command.add_option("study", "The study to remove")->required();
  const auto* yes = command.add_flag("-y,--yes", "Do not ask first");
  return [=] {
    Session session;
    auto& database = session.database();
    const auto study = find_study(database, name->as<std::string>());
    if (yes->empty() &&
        !confirmed(
            fmt::format("Delete {} and its {}?", study.name,
                        describe_holdings(holdings_of(database, study.id))))) {
      say("Nothing was deleted.");
      return 1;
    }
    delete_study(database, study);
    std::filesystem::remove(session.workspace().root() / "reports" /
                            (study.name + ".html"));
    fmt::print(
        "Deleted {}. `{} gc` frees the jobs that no other study needs.\n",
        printable(study.name), invocation());
    cancel_unwanted_in_slurm(database);
    return 0;
  };
}

Action define_gc(CLI::App& command) {
  const auto* name = command.add_option(
      "study", "Limits --hidden and --superseded to this study");
  const auto* hidden = command.add_flag(
      "--hidden", "Also free runs that were taken out of their study file");
  const auto* superseded = command.add_flag(
      "--superseded",
      "Also free the results of earlier versions, after asking");
  const auto* yes = command.add_flag("-y,--yes", "Do not ask first");
  return [=] {
    Session session;
    auto& database = session.database();
    std::optional<std::int64_t> study;
    if (!name->empty())
      study = find_study(database, name->as<std::string>()).id;
    if (const auto old = count_superseded(database, study);
        !superseded->empty() && old.versions + old.results > 0) {
      if (yes->empty() && !confirmed(fmt::format("Lose {} for good?",
                                                 describe_superseded(old)))) {
        say("Nothing was deleted.");
        return 1;
      }
      give_up_superseded(database, study);
    }
    if (!hidden->empty()) give_up_hidden(database, study);
    const auto freed = collect_garbage(database, session.workspace());
    fmt::print("Freed {} and {} of files.\n", count_of(freed.jobs, "job"),
               format_bytes(static_cast<double>(freed.bytes)));
    if (const auto old = count_superseded(database, study); old.results > 0) {
      say(fmt::format("Kept {}; --superseded frees them.",
                      describe_superseded(old)));
    }
    return 0;
  };
}

}  // namespace ablate
