#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "harness/cli/commands.h"
#include "harness/cli/study_arguments.h"
#include "harness/system/console.h"

namespace ablate {
namespace {

/// Prints a heading and its lines, cut short unless all are asked for.
void print_section(std::string_view heading,
                   const std::vector<std::string>& lines, bool all) {
  constexpr size_t kMostLines = 40;
  if (lines.empty()) return;
  const size_t shown = all ? lines.size() : std::min(lines.size(), kMostLines);
  fmt::print("\n{}\n", heading);
  for (const auto& line : lines | std::views::take(shown))
    fmt::print("  {}\n", printable(line));
  if (shown < lines.size())
    fmt::print("  and {} more; --all lists them\n", lines.size() - shown);
}

std::string cell_label(const Study& study, const Json& levels) {
  std::vector<std::string> parts;
  for (const auto& axis : study.axes) {
    if (levels.contains(axis.name))
      parts.push_back(axis.name + "=" + display(levels[axis.name]));
  }
  return parts.empty() ? "(no axes)" : fmt::format("{}", fmt::join(parts, " "));
}

std::vector<std::string> job_lines(const PlannedStudy& planned) {
  struct Tally {
    std::int64_t jobs = 0;
    std::int64_t done = 0;
    std::int64_t memory = 0;
  };
  std::map<std::string, Tally> kinds;
  for (const auto& job : planned.submission().plan.jobs) {
    auto& tally = kinds[job.kind];
    ++tally.jobs;
    tally.done += planned.reuse().finished_jobs.contains(job.key) ? 1 : 0;
    tally.memory = std::max(tally.memory, job.memory);
  }
  std::vector<std::string> lines;
  for (const auto& [kind, tally] : kinds) {
    lines.push_back(fmt::format("{}: {}, {} reused", kind,
                                count_of(tally.jobs, "job"), tally.done));
    if (tally.memory > 0) {
      lines.back() +=
          fmt::format(", each placed as if it needs up to {}",
                      format_bytes(static_cast<double>(tally.memory)));
    }
  }
  return lines;
}

void print_plan(const PlannedStudy& planned, bool all) {
  const auto& submission = planned.submission();
  const auto& study = submission.study;
  fmt::print("{}\n", printable(planned.summary()));
  std::vector<std::string> cells;
  cells.reserve(submission.grid.cells.size());
  for (const auto& cell : submission.grid.cells)
    cells.push_back(cell_label(study, cell.levels));
  print_section("Cells", cells, all);
  std::vector<std::string> excluded;
  excluded.reserve(submission.grid.excluded.size());
  for (const auto& cell : submission.grid.excluded) {
    excluded.push_back(cell_label(study, cell.levels) + ": " + cell.reason);
  }
  print_section("Excluded", excluded, all);
  print_section("Jobs", job_lines(planned), all);
  print_section("Changes", planned.reuse().changes, all);

  std::map<std::string, std::string> digests;
  for (const auto& file : submission.plan.input_sets | std::views::join)
    digests[file.path] = file.sha256;
  std::vector<std::string> files;
  files.reserve(digests.size());
  for (const auto& [path, digest] : digests) {
    files.push_back(digest.substr(0, 12) + "  " + study.display_path(path));
  }
  print_section("Hashed files", files, all);
}

}  // namespace

Action define_plan(CLI::App& command) {
  const auto arguments = add_study_arguments(command);
  const auto* all = command.add_flag("--all", "List every cell and file");
  return [=] {
    print_plan(PlannedStudy(*arguments, PlannedStudy::Purpose::kPreview),
               all->count() > 0);
    return 0;
  };
}

}  // namespace ablate
