#include "harness/cli/report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "common/files.h"
#include "harness/cli/commands.h"
#include "harness/cli/report_options.h"
#include "harness/queue/study_view.h"
#include "harness/queue/upkeep.h"
#include "harness/queue/versions.h"
#include "harness/results/labels.h"
#include "harness/results/report.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "reports/sections/formats.h"

namespace ablate {
namespace {

reports::Report compute_report(Database& database, const Outline& outline) {
  reports::Report report = load_report(database, outline);
  if (outline.results.version == outline.results.versions)
    store_contrasts(database, outline.id, report.analysis);
  return report;
}

void point_to_earlier_scores(const reports::Results& results) {
  if (results.version > 1 &&
      std::ranges::none_of(results.runs, [](const reports::Run& run) {
        return run.score.has_value();
      })) {
    say(fmt::format(
        "This version has no scores yet; `{} report {} --at {}` gives the one "
        "before.",
        invocation(), shell_word(results.study), results.version - 1));
  }
}

int run_report(ReportOptions& options) {
  options.check();
  if (options.paper && options.paper->is_figure && options.output.empty() &&
      ::isatty(STDOUT_FILENO) != 0) {
    throw InputError("a figure is not for the terminal; give -o FILE");
  }
  Session session;
  Database& database = session.database();
  const StudyName found = find_study(database, options.study);
  refresh_study_view(database, found.id);
  const Outline latest = load_outline(database, found.name);
  reload_labels(database, latest);
  if (!options.labels.empty())
    load_labels_from(database, latest, options.labels);
  const Outline outline = load_outline(
      database, options.version == 0
                    ? found.name
                    : find_version(database, found, options.version).name);
  const reports::Report report = compute_report(database, outline);
  if (options.version == 0) point_to_earlier_scores(report.results());
  const PaperFile file =
      options.paper ? write_paper(database, outline, report, options.request,
                                  *options.paper)
                    : PaperFile{write_report(database, report, *options.whole)};
  if (options.output.empty()) {
    fmt::print("{}", file.content);
  } else {
    write_output(options.output, file.content);
  }
  if (!file.caption.empty()) say("For its caption: " + file.caption);
  return 0;
}

}  // namespace

void write_output(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) {
    throw InputError(fmt::format("cannot write {}: {}", path,
                                 std::generic_category().message(errno)));
  }
}

PublishedReport publish_report(Session& session, const std::string& study) {
  Database& database = session.database();
  const Outline outline = load_outline(database, study);
  try {
    check_submitted_labels(database, outline);
  } catch (const InputError& error) {
    // The runs are done, and their answer must not be held back by a label.
    say(error.what());
  }
  const reports::Report report = compute_report(database, outline);
  const auto path = session.workspace().folder("reports") / (study + ".html");
  write_file_atomically(path, reports::format_named("html").write(
                                  report, load_details(database, report)));
  return {path, reports::answer_text(report)};
}

Action define_report(CLI::App& command) {
  return [options = std::make_shared<ReportOptions>(command)] {
    return run_report(*options);
  };
}

}  // namespace ablate
