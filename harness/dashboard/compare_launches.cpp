// How the compared runs were started: commands, packages, machines and code.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "harness/dashboard/compare.h"
#include "harness/results/file_changes.h"
#include "harness/system/host.h"
#include "reports/render/numbers.h"
#include "schema/states.h"

namespace ablate::dashboard {
namespace {

using Arguments = std::vector<std::string>;

/// What tells an argument from the same word elsewhere: its place, if all the
/// commands are equally long, and otherwise the option that it follows.
std::string argument_key(const Arguments& command, size_t i, bool aligned) {
  if (aligned) return fmt::format("{} {}", i, command[i]);
  const bool is_value =
      i > 0 && command[i - 1].starts_with('-') && !command[i].starts_with('-');
  return (is_value ? command[i - 1] + "\n" : "") + command[i];
}

/// Marks the arguments that some run lacks.
reports::Diff command_diff(const Comparison& comparison, std::string title,
                           const std::vector<Arguments>& commands) {
  const bool aligned = std::ranges::all_of(commands, [&](const auto& command) {
    return command.size() == commands[0].size();
  });
  std::map<std::string, std::set<size_t>> having;
  for (size_t run = 0; run < commands.size(); ++run) {
    for (size_t i = 0; i < commands[run].size(); ++i)
      having[argument_key(commands[run], i, aligned)].insert(run);
  }
  reports::Diff diff{std::move(title)};
  for (size_t run = 0; run < commands.size(); ++run) {
    const Arguments& command = commands[run];
    reports::DiffLine& line = diff.lines.emplace_back();
    line.label = comparison.name(run);
    if (command.empty()) line.pieces.push_back({"(none)"});
    for (size_t i = 0; i < command.size(); ++i) {
      if (i > 0) line.pieces.push_back({" "});
      line.pieces.push_back(
          {reports::shortened(shell_word(command[i]), 2000),
           having[argument_key(command, i, aligned)].size() < commands.size()});
    }
  }
  return diff;
}

reports::Section command_section(const Comparison& comparison,
                                 const std::vector<Json>& launches) {
  reports::Section section{"commands", "Command"};
  bool any = false;
  for (const char* kind : {"command", "evaluate"}) {
    std::vector<Arguments> commands(launches.size());
    for (size_t i = 0; i < launches.size(); ++i) {
      for (const Json& job : launches[i]) {
        if (job["kind"] != kind || job["command"].is_null()) continue;
        job["command"].get_to(commands[i]);
        any = true;
      }
    }
    if (std::ranges::count(commands, commands[0]) < std::ssize(commands))
      section.blocks.emplace_back(command_diff(comparison, kind, commands));
  }
  if (section.blocks.empty()) {
    section.blocks.emplace_back(reports::Paragraph{
        any ? "Every run has the same command." : "None of them has a command.",
        "quiet"});
  }
  return section;
}

reports::Section package_section(const Comparison& comparison) {
  const auto found =
      load_package_versions(comparison.visit.database, comparison.ids());
  reports::Section section{"packages", "Packages that differ"};
  std::vector<std::string> unrecorded;
  for (size_t i = 0; i < found.recorded.size(); ++i) {
    if (!found.recorded[i])
      unrecorded.push_back("run " + run_number(comparison.runs[i]));
  }
  if (!found.versions.empty()) {
    section.blocks.emplace_back(
        comparison.table("packages", "Package", found.versions, value_entry));
  } else if (unrecorded.size() + 1 < found.recorded.size()) {
    section.blocks.emplace_back(
        reports::Paragraph{"The recorded packages are the same.", "quiet"});
  }
  if (!unrecorded.empty()) {
    section.blocks.emplace_back(
        reports::Paragraph{fmt::format("No packages were recorded for {}.",
                                       fmt::join(unrecorded, "; ")),
                           "quiet"});
  }
  return section;
}

ValuesByName differing_facts(const Comparison& comparison,
                             const std::vector<Json>& launches) {
  ValuesByName facts;
  for (size_t i = 0; i < launches.size(); ++i) {
    const auto set = [&](const std::string& name, const Json& value) {
      facts.try_emplace(name, launches.size()).first->second[i] = value;
    };
    set("runner", launches[i][0]["runner"]);
    set("folder", launches[i][0]["directory"]);
    for (const Json& attempt : comparison.runs[i]["attempts"]) {
      set("host", attempt["host"]);
      for (const auto& [name, value] : flat_settings(attempt["facts"]))
        set(name, value);
    }
  }
  erase_alike(facts);
  return facts;
}

reports::Diff line_diff(const FileChange& change, size_t most_lines) {
  reports::Diff diff{change.left == change.right
                         ? change.left
                         : change.left + " → " + change.right};
  for (const std::string& text : change.lines | std::views::take(most_lines)) {
    reports::DiffLine& line = diff.lines.emplace_back();
    if (text[0] == '@' || text[0] == '\\') {
      line.style = "place";
      line.pieces = {{text}};
      continue;
    }
    if (text[0] != ' ') {
      line.label = text[0] == '+' ? "+" : "−";
      line.style = text[0] == '+' ? "added" : "removed";
    }
    line.pieces = {{reports::shortened(text.substr(1), 500)}};
  }
  if (const size_t more = change.lines.size() - diff.lines.size(); more > 0) {
    reports::DiffLine& line = diff.lines.emplace_back();
    line.style = "place";
    line.pieces = {{"… and " + count_of(more, "more line")}};
  }
  return diff;
}

/// Why it is not known which files the run read; empty if it is.
std::string why_files_unknown(const Json& jobs) {
  for (const Json& job : jobs) {
    if (job["kind"] == "import") return "it was imported";
    if (!job["command"].is_null() && is_pending(display(job["state"])))
      return "it has not ended";
    if (!job["command"].is_null() && job["input_sets"].empty())
      return "none have been recorded for it";
  }
  return "";
}

}  // namespace

reports::Sections launch_sections(const Comparison& comparison,
                                  const std::vector<Json>& launches) {
  reports::Sections sections{command_section(comparison, launches),
                             package_section(comparison)};
  if (const auto facts = differing_facts(comparison, launches);
      !facts.empty()) {
    sections.push_back(
        {"facts",
         "Other facts that differ",
         {comparison.table("facts", "Fact", facts, value_entry)}});
  }
  return sections;
}

reports::Section code_section(const Comparison& comparison,
                              const std::vector<Json>& launches) {
  const auto& [visit, runs, left, right] = comparison;
  reports::Section section{"code", "Code and data"};
  std::vector<reports::Block>& blocks = section.blocks;
  for (const size_t side : {left, right}) {
    const std::string why = why_files_unknown(launches[side]);
    if (why.empty()) continue;
    blocks.emplace_back(reports::Paragraph{
        fmt::format("It is not known which files run {} read: {}.",
                    run_number(runs[side]), why),
        "quiet"});
  }
  if (!blocks.empty()) return section;
  const FileChanges found = compare_files(visit.database, visit.workspace,
                                          launches[left], launches[right]);
  blocks.emplace_back(reports::Paragraph{
      found.changes.empty()
          ? fmt::format("Run {} and run {} read the same {}.",
                        run_number(runs[left]), run_number(runs[right]),
                        count_of(found.alike, "file"))
          : fmt::format(
                "From run {} (−) to run {} (+). {} alike in both, not shown.",
                run_number(runs[left]), run_number(runs[right]),
                count_of(found.alike, "file")),
      "quiet"});
  if (launches[left][0]["lists_inputs"] || launches[right][0]["lists_inputs"]) {
    blocks.emplace_back(reports::Paragraph{
        "Where a study lists its inputs, only those files are compared.",
        "quiet"});
  }
  reports::Table others{.id = "code-files",
                        .columns = {{"File"}, {"Difference"}},
                        .sortable = false};
  constexpr size_t kMostLines = 300;
  for (const FileChange& change : found.changes) {
    if (!change.lines.empty()) {
      blocks.emplace_back(line_diff(change, kMostLines));
      continue;
    }
    std::string name = change.left.empty() ? change.right : change.left;
    std::string text = change.why_no_lines;
    if (change.left.empty() || change.right.empty()) {
      text = comparison.name(change.left.empty() ? right : left) +
             " alone read it.";
    } else if (change.left != change.right) {
      name += " → " + change.right;
    } else {
      text.insert(0, "It changed. ");
    }
    others.rows.push_back({{.text = name, .style = "path"}, {text}});
  }
  if (!others.rows.empty()) blocks.emplace_back(std::move(others));
  return section;
}

}  // namespace ablate::dashboard
