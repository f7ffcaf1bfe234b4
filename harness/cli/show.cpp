#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <ranges>

#include "common/errors.h"
#include "harness/cli/commands.h"
#include "harness/cli/section.h"
#include "harness/database/session.h"
#include "harness/imports/sources/request.h"
#include "harness/inputs/run_files.h"
#include "harness/queue/upkeep.h"
#include "harness/results/run_record.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

std::vector<std::string> file_lines(const RunFiles& found) {
  std::vector<std::string> lines;
  lines.reserve(found.files.size());
  for (const auto& file : found.files) {
    lines.push_back(
        file.link ? fmt::format("{} -> {}", file.path, *file.link)
                  : fmt::format("{} ({})", file.path,
                                format_bytes(static_cast<double>(file.bytes))));
  }
  return lines;
}

/// Quoted for a shell, except for the variables that the worker would replace.
std::string shell_argument(const std::string& argument) {
  auto word = shell_word(argument);
  for (const char* name : {"ABLATE_DIR", "ABLATE_JOB", "ABLATE_EVENTS"}) {
    boost::replace_all(word, fmt::format("${{{}}}", name),
                       fmt::format("'\"${}\"'", name));
  }
  return word;
}

std::vector<std::string> arguments_of(const JobRecord& job) {
  if (job.launch.runner == kCommandRunner) return job.launch.payload["command"];
  return {sibling_program("ablate-runner"), "run"};
}

/// It writes to a new folder, so the run's own results are safe.
std::string line_to_paste(const JobRecord& job, const Json& run) {
  std::vector<std::string> words;
  for (const auto& argument : arguments_of(job))
    words.push_back(shell_argument(argument));
  const Json unstarted = {{"settings", run["settings"]},
                          {"seed", job.launch.payload.value("seed", Json())}};
  return fmt::format(
      "(cd {} && export ABLATE_DIR=$(mktemp -d) && {}export "
      "ABLATE_JOB=$ABLATE_DIR/job.json ABLATE_EVENTS=$ABLATE_DIR/events.jsonl "
      "&& {} \"$ABLATE_JOB\" && {}; echo \"Events are in $ABLATE_EVENTS\")",
      shell_word(job.launch.directory),
      job.training ? fmt::format("cp -a {}/. \"$ABLATE_DIR\" && ",
                                 shell_word(job.training->saved()))
                   : "",
      job.folder && exists(job.folder->job_file())
          ? "cp " + shell_word(job.folder->job_file())
          : "printf %s " + shell_word(to_text(unstarted)) + " >",
      fmt::join(words, " "));
}

void print_origin(const Json& record, bool all) {
  std::vector<std::string> lines;
  for (const auto& [label, key] :
       {std::pair("Source", "source"), std::pair("Found at", "place"),
        std::pair("Id", "id"), std::pair("Name", "name")}) {
    if (const auto text = display(record[key]); !text.empty())
      lines.push_back(fmt::format("{}: {}", label, text));
  }
  for (const auto& [name, value] : record["tags"].items())
    lines.push_back(fmt::format("Tag {}: {}", name, display(value)));
  print_section("Imported", lines, all);
}

void add_usage_lines(const Json& usage, std::vector<std::string>& lines) {
  if (const Json& cpus = usage["cpus"]; !cpus.is_null())
    lines.push_back(
        fmt::format("CPU: {:.1f} cores busy on average", cpus.get<double>()));
  if (const Json& bytes = usage["peak_memory"]; !bytes.is_null())
    lines.push_back("Peak memory: " + format_bytes(bytes.get<double>()));
  if (const Json& busy = usage["gpu_busy"]; !busy.is_null())
    lines.push_back(
        fmt::format("GPU: {:.0f}% busy on average", 100 * busy.get<double>()));
  if (const Json& bytes = usage["gpu_memory"]; !bytes.is_null())
    lines.push_back("Peak GPU memory: " + format_bytes(bytes.get<double>()));
}

void print_job(const JobRecord& job, const Json& run, bool all) {
  if (job.launch.runner == imports::kImportRunner)
    return print_origin(job.launch.payload, all);
  const bool is_command = job.launch.runner == kCommandRunner;
  std::vector<std::string> lines;
  if (is_command) {
    lines.push_back(fmt::format(
        "Command: {}",
        fmt::join(arguments_of(job) | std::views::transform(shell_word), " ")));
  }
  lines.push_back("Starts in: " + job.launch.directory);
  if (job.training)
    lines.push_back("Scores the training in: " + job.training->path.string());
  if (job.folder) lines.push_back("Folder: " + job.folder->path.string());
  add_usage_lines(job.usage, lines);
  print_section(fmt::format("Job {}: {}, {}", job.id, job.kind, job.state),
                lines, true);
  if (job.folder) {
    print_section(
        "In its folder (saved/ is $ABLATE_DIR; work/ has what it "
        "wrote in the project)",
        file_lines(list_run_files(*job.folder, SIZE_MAX)), all);
  }
  print_section("Packages that it loaded", job.packages, all);
  lines.clear();
  for (const auto& file : job.inputs)
    lines.push_back(file.sha256.substr(0, 12) + "  " + file.path);
  print_section("Inputs", lines, all);
  if (is_command || job.folder) {
    print_section(
        "To run it by hand, in the real folder and on the files as they are "
        "now",
        {line_to_paste(job, run)}, true);
  }
}

void print_run(std::int64_t id, const RunRecord& record, bool all) {
  const auto& run = record.run;
  fmt::print(
      "Run {} of {}{}: {}\nState: {}{}\n", id, printable(display(run["study"])),
      run["superseded"] ? ", version " + display(run["version"]) : "",
      printable(display(run["label"])), display(run["state"]),
      run["error"].is_null() ? "" : ": " + printable(display(run["error"])));
  if (!run["accepted"].is_null())
    fmt::print("Kept, although {}\n", printable(display(run["accepted"])));
  print_section("Notes", run["notes"], true);
  print_section("Scores", run["scores"], all);
  std::vector<std::string> settings;
  for (const auto& [name, value] : run["settings"].items())
    settings.push_back(fmt::format("{}: {}", name, display(value)));
  print_section("Settings", settings, all);
  for (const auto& job : record.jobs) print_job(job, run, all);
}

}  // namespace

Action define_show(CLI::App& command) {
  const auto* word = command.add_option("run", "A run's id")->required();
  const auto* all = command.add_flag("--all", "List every file");
  return [=] {
    Session session;
    auto& database = session.database();
    const auto [study, runs, superseded] =
        select_runs(database, {word->as<std::string>()});
    if (runs.size() != 1) {
      throw InputError(fmt::format(
          "{} has {}; give one's id, such as {}, from the column run_id of "
          "ablate.runs",
          study.name, count_of(runs.size(), "run"), std::ranges::min(runs)));
    }
    print_run(runs[0], load_run_record(database, session.workspace(), runs[0]),
              all->count() > 0);
    return 0;
  };
}

}  // namespace ablate
