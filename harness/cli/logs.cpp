#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "common/files.h"
#include "harness/cli/commands.h"
#include "harness/database/session.h"
#include "harness/queue/imported.h"
#include "harness/queue/upkeep.h"
#include "harness/scheduler/outage.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

/// Prints what is new in each attempt's log, under a heading when it switches.
class LogPrinter {
 public:
  void print(const LoggedAttempt& attempt) {
    const auto [entry, fresh] = printed_.try_emplace(attempt.title);
    auto& offset = entry->second;
    if (!attempt.log || !std::filesystem::exists(*attempt.log)) {
      // The database has the end of a log that is not in this workspace.
      if (offset == 0 && !attempt.log_tail.empty())
        write(attempt, attempt.log_tail);
      offset = attempt.log_tail.size();
      return;
    }
    if (fresh) write(attempt, "");
    const Descriptor log(*attempt.log, O_RDONLY);
    if (log.size() < offset) offset = 0;  // The guard has begun a new part.
    for (std::string block;
         !(block = log.read_at(offset, size_t{1} << 16)).empty();
         offset += block.size()) {
      write(attempt, block);
    }
  }

 private:
  void write(const LoggedAttempt& attempt, std::string_view text) {
    if (std::exchange(current_, attempt.title) != attempt.title) {
      write_all(STDOUT_FILENO,
                fmt::format("{}==> {} <==\n", mid_line_ ? "\n" : "",
                            printable(attempt.title)),
                "the output");
      mid_line_ = false;
    }
    write_all(STDOUT_FILENO, text, "the output");
    if (!text.empty()) mid_line_ = text.back() != '\n';
  }

  std::map<std::string, size_t> printed_;
  std::string current_;
  bool mid_line_ = false;
};

}  // namespace

Action define_logs(CLI::App& command) {
  const auto words = add_run_selection(command);
  const auto* follow =
      command.add_flag("-f,--follow", "Go on printing until the runs end");
  return [=] {
    Session session;
    const auto selection = select_runs(session.database(), *words);
    if (is_imported(session.database(), selection.study.name)) {
      say(
          fmt::format("Imported runs have no log here; `{} show {}` says where "
                      "one came from.",
                      invocation(), selection.runs.at(0)));
      return 0;
    }
    LogPrinter printer;
    for (RunLogs logs;;
         std::this_thread::sleep_for(std::chrono::milliseconds(250))) {
      outlast_short_outage([&] {
        logs = logs_of(session.database(), session.workspace(), selection);
      });
      for (const auto& attempt : logs.attempts) printer.print(attempt);
      if (!follow->empty() && logs.more_to_come) continue;
      if (logs.attempts.empty()) say("Nothing has started yet.");
      return 0;
    }
  };
}

}  // namespace ablate
