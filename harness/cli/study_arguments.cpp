#include "harness/cli/study_arguments.h"

#include <fmt/format.h>

#include "harness/store/submit.h"
#include "harness/system/console.h"

namespace ablate {

std::shared_ptr<StudyArguments> add_study_arguments(CLI::App& command) {
  auto arguments = std::make_shared<StudyArguments>();
  command.add_option("file", arguments->file, "The study file")->required();
  command
      .add_option("--set", arguments->overrides,
                  "Override a setting, an axis or a key of the file")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--replace", arguments->replace,
                   "Take over a study of the same name from another file");
  return arguments;
}

PlannedStudy::PlannedStudy(const StudyArguments& arguments, Purpose purpose)
    : PlannedStudy(load_study(arguments.file, arguments.overrides),
                   arguments.replace, purpose) {}

PlannedStudy::PlannedStudy(Study study, bool replace, Purpose purpose) {
  auto& database = session_.database();
  if (!replace) check_name_is_free(database, study);
  for (const auto& note : study.notes) say("note: " + note);
  submission_ = plan_study(
      std::move(study), std::bind_front(command_history, std::ref(database)),
      session_.workspace().root(), purpose == Purpose::kPreview);
  if (purpose == Purpose::kSubmission) {
    for (const auto& note : submission_.plan.notes) say("note: " + note);
  }
  reuse_ = find_reuse(database, submission_);
}

std::string PlannedStudy::summary() const {
  const auto& excluded = submission_.grid.excluded;
  const auto jobs = std::ssize(submission_.plan.jobs);
  const auto done = std::ssize(reuse_.finished_jobs);
  return fmt::format("{}: {}{} x {} = {}; {}, {} already done, {} to run",
                     submission_.study.name,
                     count_of(std::ssize(submission_.grid.cells), "cell"),
                     excluded.empty()
                         ? ""
                         : fmt::format(" ({} more excluded)", excluded.size()),
                     count_of(std::ssize(submission_.study.seeds), "seed"),
                     count_of(std::ssize(submission_.runs), "run"),
                     count_of(jobs, "job"), done, jobs - done);
}

std::int64_t PlannedStudy::submit() {
  say(summary());
  for (const auto& change : reuse_.changes) say(change);
  return ablate::submit(session_.database(), session_.workspace(), submission_);
}

}  // namespace ablate
