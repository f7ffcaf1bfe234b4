#include <fmt/format.h>

#include <cstdio>
#include <map>

#include "common/errors.h"
#include "harness/cli/commands.h"
#include "harness/data/fetch.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

struct CommandEntry {
  const char* name;
  const char* summary;
  const char* example;
  Action (*define)(CLI::App&);
};

constexpr CommandEntry kCommands[] = {
    {"init", "Write example studies, keeping any file that is there",
     "init studies", define_init},
    {"plan", "Show what a study would run, and what is reused",
     "plan study.yaml", define_plan},
    {"run", "Run what a study still lacks, and report on it",
     "run study.yaml --set epochs=1", define_run},
    {"submit", "Queue a study's jobs for workers", "submit study.yaml",
     define_submit},
    {"import", "Report on runs that were made elsewhere",
     "import runs.csv --name mine --metric f1", define_import},
    {"worker", "Run queued jobs", "worker --slots 4 --until-idle",
     define_worker},
    {"status", "Show how studies stand, and why runs went wrong",
     "status quickstart", define_status},
    {"logs", "Print what runs wrote to their output", "logs 12 --follow",
     define_logs},
    {"cancel", "Stop runs that have not ended", "cancel quickstart",
     define_cancel},
    {"retry", "Queue again the runs that have no result", "retry quickstart",
     define_retry},
    {"history", "List a study's versions, with what changed",
     "history quickstart", define_history},
    {"show", "Show a run's settings, command and files", "show 12",
     define_show},
    {"discard", "Leave runs out of the answer",
     R"(discard 12 --why "the GPU was faulty")", define_discard},
    {"note", "Attach a remark to runs", R"(note 12 "ran on the old node")",
     define_note},
    {"redo", "Train runs again, keeping the earlier results", "redo 12 13",
     define_redo},
    {"delete", "Remove a study", "delete quickstart", define_delete},
    {"gc", "Free the jobs that no study needs", "gc", define_gc},
    {"sql", "Query the results, or open psql",
     R"(sql "SELECT * FROM ablate.runs" --format csv)", define_sql},
    {"report", "Write a study's report", "report quickstart -o results.tex",
     define_report},
    {"predict", "Use a trained run on new texts",
     "predict quickstart abstracts.txt -o edges.csv", define_predict},
    {"export", "Write a trained run for PEFT or transformers",
     "export quickstart -o my-adapter", define_export},
    {"score", "Score a file of predictions against a study's gold",
     "score study.yaml predictions.jsonl", define_score},
    {"serve", "Open the dashboard", "serve --port 8642", define_serve},
    {"share", "Make, list or withdraw links for readers and raters",
     R"(share read "Ann Lee" --study quickstart)", define_share},
    {"db", "Start, stop, dump or restore the database", "db dump results.dump",
     define_db},
    {"data", "List or download the public corpora", "data fetch bc5cdr",
     define_data},
    {"schema", "Print the JSON Schema of study files, for editors",
     "schema > study.schema.json", define_schema},
    {"completion", "Print a script that lets bash complete commands",
     "completion >> ~/.bashrc", define_completion},
};

int dispatch(int count, char** arguments) {
  CLI::App app("Runs ablation studies, and says which choices helped.",
               "ablate");
  app.set_version_flag("--version", "ablate " + ablate_version());
  app.require_subcommand(0, 1);
  std::map<std::string, Action> actions;
  std::vector<std::string> names;
  for (const auto& entry : kCommands) {
    auto* command = app.add_subcommand(entry.name, entry.summary);
    command->footer(fmt::format("Example: ablate {}", entry.example));
    actions[entry.name] = entry.define(*command);
    names.emplace_back(entry.name);
  }
  if (count > 1 && arguments[1][0] != '-' && !actions.contains(arguments[1])) {
    throw InputError(fmt::format("there is no command '{}'; {}", arguments[1],
                                 suggest(arguments[1], names)));
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return 2;
  }
  const int status = actions[app.get_subcommands().front()->get_name()]();
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write the output");
  }
  return status;
}

int report_failure(const std::exception& error, int status) noexcept {
  // As in `run | head`: the reader has all that it wanted.
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  if (system != nullptr && system->code() == std::errc::broken_pipe)
    return status;
  std::fputs(
      ("ablate: " + printable(with_fetch_advice(error.what())) + '\n').c_str(),
      stderr);
  return status;
}

}  // namespace
}  // namespace ablate

int main(int count, char** arguments) {
  try {
    return ablate::dispatch(count, arguments);
  } catch (const ablate::InputError& error) {
    return ablate::report_failure(error, 2);
  } catch (const std::exception& error) {
    return ablate::report_failure(error, 1);
  }
}
