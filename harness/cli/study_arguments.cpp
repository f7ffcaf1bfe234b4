#include "harness/cli/study_arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "harness/cli/question.h"
#include "harness/queue/designs.h"
#include "harness/queue/imported.h"
#include "harness/queue/submit.h"
#include "harness/scheduler/gpu_fit.h"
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
  auto* keep = command.add_flag_callback(
      "--keep", [=] { arguments->on_change = OnChange::kKeep; },
      "Keep finished runs whose inputs changed; reports say so");
  command
      .add_flag_callback(
          "--redo", [=] { arguments->on_change = OnChange::kRedo; },
          "Do them again, without asking; the earlier results stay")
      ->excludes(keep);
  return arguments;
}

PlannedStudy::PlannedStudy(const StudyArguments& arguments, Purpose purpose)
    : PlannedStudy(load_study(arguments.file, arguments.overrides), arguments,
                   purpose) {}

PlannedStudy::PlannedStudy(Study study, const StudyArguments& arguments,
                           Purpose purpose)
    : on_change_(arguments.on_change) {
  auto& database = session_.database();
  const bool preview = purpose == Purpose::kPreview;
  if (is_imported(database, study.name)) {
    study.document.place.fail(fmt::format(
        "the name '{}' belongs to a study of imported runs, which a study file "
        "cannot take over; change 'name' in this file, or delete that study",
        study.name));
  }
  if (!arguments.replace) check_name_is_free(database, study);
  for (const auto& note : study.notes) say("note: " + note);
  const auto earlier = earlier_runs(database, study);
  submission_ = plan_study(std::move(study), earlier, preview);
  if (!preview) {
    for (const auto& note : submission_.plan.notes) say("note: " + note);
  }
  if (submission_.layout) {
    inputs_ = std::make_unique<CommandInputs>(
        database, session_.workspace(), *submission_.layout,
        submission_.study.name, submission_.study.file, preview);
  }
  match_with_known_work();
}

void PlannedStudy::match_with_known_work() {
  reuse_ =
      find_reuse(session_.database(), submission_, inputs_.get(), on_change_);
}

std::string PlannedStudy::summary() const {
  const auto& [study, grid] = std::tie(submission_.study, submission_.grid);
  const auto& replication = study.replication;
  const std::string cells =
      count_of(grid.cells.size(), "cell") +
      (grid.excluded.empty()
           ? ""
           : fmt::format(" ({} more excluded)", grid.excluded.size()));
  if (replication.seconds) {
    return fmt::format("{}: as many runs as fit in {} of job time, from {}",
                       study.name, format_duration(*replication.seconds),
                       cells);
  }
  const std::string runs = count_of(submission_.runs.size(), "run");
  const std::string each = replication.repeats
                               ? count_of(*replication.repeats, "repeat")
                               : count_of(study.seeds.size(), "seed");
  const auto jobs = std::ssize(submission_.plan.jobs);
  const auto done = std::ranges::count_if(reuse_.jobs, &JobChoice::is_done);
  return fmt::format("{}: {}; {}, {} already done, {} to run", study.name,
                     replication.runs
                         ? fmt::format("{} from {}", runs, cells)
                         : fmt::format("{} x {} = {}", cells, each, runs),
                     count_of(jobs, "job"), done, jobs - done);
}

void PlannedStudy::ask_about_changes() {
  for (const auto& change : reuse_.choices()) say(change);
  while (on_change_ == OnChange::kRedoUnlessAccepted) {
    const auto answer =
        ask(fmt::format("Keep those {}, redo them, or stop? [k/r/s]",
                        reuse_.could_keep_results() ? "results" : "runs"));
    if (!answer || answer == "s" || answer == "stop")
      throw std::runtime_error("nothing was submitted");
    if (answer == "k" || answer == "keep") on_change_ = OnChange::kKeep;
    if (answer == "r" || answer == "redo") break;
  }
  match_with_known_work();
}

std::int64_t PlannedStudy::submit(
    const std::function<void(const PendingNeeds&)>& admit) {
  const bool open =
      on_change_ == OnChange::kRedoUnlessAccepted && !reuse_.choices().empty();
  const bool asks = open && can_ask();
  if (asks) ask_about_changes();
  if (const auto pending = pending_needs(submission_, reuse_); admit) {
    admit(pending);
  } else {
    check_gpu_fit(session_.database(), submission_, pending);
  }
  say(summary());
  for (const auto& change : reuse_.forecast()) say(change);
  if (const auto hidden =
          hidden_runs(session_.database(), submission_.study, reuse_))
    say(*hidden);
  if (open && !asks) {
    say(reuse_.could_keep_results()
            ? "The earlier results stay in `history`; --keep would go on with "
              "them."
            : "With --keep they would go on with the files that they had.");
  }
  while (true) {
    if (const auto id =
            ablate::submit(session_.database(), session_.workspace(),
                           submission_, reuse_, inputs_.get())) {
      // It holds a lock, and the index of a snapshot can be large.
      inputs_.reset();
      return *id;
    }
    // Another submission came between.
    match_with_known_work();
  }
}

}  // namespace ablate
