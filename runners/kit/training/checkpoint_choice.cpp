#include "runners/kit/training/checkpoint_choice.h"

#include <fmt/format.h>

#include "common/files.h"
#include "schema/goal.h"

namespace ablate {
namespace {

constexpr auto kBestSoFar = "best-so-far.safetensors";
constexpr auto kBestFile = "best.safetensors";
constexpr auto kChoiceFile = "choice.json";

/// Logs a checkpoint's score, and says whether it takes the place of the best
/// so far. Every validation score is logged here, and pruning reads them.
bool log_and_compare(const Attempt& attempt, const std::string& metric,
                     std::int64_t step, double score,
                     std::optional<double> best) {
  attempt.events.write(PointsEvent{step, {{"validation_" + metric, score}}});
  if (!best) return true;
  return goal_of(metric) == Goal::kMin ? score <= *best : score >= *best;
}

/// How far choose_epoch has come.
struct Choice {
  std::vector<double> curve;  // For each epoch that was validated, in order.
  std::int64_t epoch = 0;     // The best so far.
  std::vector<std::string> validation;  // Its Validation::events.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, curve, epoch, validation)

Choice choice_in(const std::filesystem::path& folder) {
  return Json::parse(read_file(folder / kChoiceFile));
}

std::filesystem::path epoch_file(const std::filesystem::path& folder,
                                 std::int64_t number) {
  return folder / fmt::format("epoch-{}.safetensors", number);
}

const Checkpoint& epoch_numbered(const std::vector<Checkpoint>& epochs,
                                 std::int64_t number) {
  const auto found = std::ranges::find(epochs, number, &Checkpoint::epoch);
  if (found == epochs.end()) {
    throw InputError(fmt::format(
        "the weights of epoch {} are gone from the training's folder", number));
  }
  return *found;
}

[[noreturn]] void refuse_missing_weights(const std::filesystem::path& folder) {
  throw InputError(fmt::format(
      "the trained weights are no longer in {}; run the study again",
      folder.string()));
}

}  // namespace

void fine_tune_to_best(const Attempt& attempt, const FineTuning& what,
                       const std::string& metric,
                       const std::function<double()>& validate) {
  const auto so_far = attempt.folder / kBestSoFar;
  const auto result = attempt.folder / kBestFile;
  const std::int64_t often = attempt.job.at("settings").value("validations", 1);
  const auto after_step = [&](const Trainer& trainer, const SaveWeights& save) {
    const auto step = trainer.steps_done();
    const bool last = step == trainer.total_steps();
    if (metric == "last") {
      if (last) save(result, 0);
      return;
    }
    // True at `often` evenly spaced steps of an epoch, its last among them.
    if (step * often % trainer.epoch_steps() >= often) return;
    const double score = validate();
    std::optional<double> best;
    if (exists(so_far)) best = Tuning(so_far).score;
    if (log_and_compare(attempt, metric, step, score, best))
      save(so_far, score);
    if (last) std::filesystem::rename(so_far, result);
  };
  fine_tune(attempt, what, result, after_step);
}

void fine_tune_each_epoch(const Attempt& attempt, const FineTuning& what,
                          const std::function<double()>& validation_loss) {
  fine_tune(attempt, what,
            epoch_file(attempt.folder, attempt.job.at("settings").at("epochs")),
            [&](const Trainer& trainer, const SaveWeights& save) {
              const auto [epoch, rest] =
                  std::div(trainer.steps_done(), trainer.epoch_steps());
              if (rest == 0) save(epoch_file(attempt.folder, epoch), 0);
              const auto step = trainer.steps_done();
              const auto total = trainer.total_steps();
              if (validation_loss && step < total &&
                  (step == (total + 8) / 9 || step == (total + 2) / 3))
                log_and_compare(attempt, "loss", step, validation_loss(), {});
            });
}

ChosenEpoch choose_epoch(
    const Attempt& attempt, const std::vector<Checkpoint>& epochs,
    const std::string& metric,
    const std::function<Validation(const Checkpoint&)>& validate) {
  const auto file = attempt.folder / kChoiceFile;
  auto choice = exists(file) ? choice_in(attempt.folder)
                             : Choice{.epoch = epochs.back().epoch};
  for (size_t i = 0; metric != "last" && i < epochs.size(); ++i) {
    if (i < choice.curve.size()) {
      // The attempt that validated it may have died before its log was read.
      log_and_compare(attempt, metric, epochs[i].step, choice.curve[i], {});
      continue;
    }
    const auto [score, events] = validate(epochs[i]);
    std::optional<double> best;
    if (i > 0) best = choice.curve.at(choice.epoch - 1);
    if (log_and_compare(attempt, metric, epochs[i].step, score, best)) {
      choice.epoch = epochs[i].epoch;
      choice.validation.resize(events.size());
      std::ranges::transform(events, choice.validation.begin(), format_event);
    }
    choice.curve.push_back(score);
    write_file_atomically(file, to_text(choice));
  }
  if (!exists(file)) write_file_atomically(file, to_text(choice));
  ChosenEpoch chosen;
  chosen.checkpoint = epoch_numbered(epochs, choice.epoch);
  for (const auto& line : choice.validation)
    chosen.validation.push_back(parse_event(line));
  return chosen;
}

std::filesystem::path training_folder_of(const Json& job) {
  const auto needs = job.value("needs", std::vector<std::string>());
  return needs.empty() ? "" : needs.front();
}

Checkpoint best_in(const std::filesystem::path& training_folder) {
  if (training_folder.empty()) return {};
  const auto file = training_folder / kBestFile;
  if (!exists(file)) refuse_missing_weights(training_folder);
  return {0, Tuning(file).step, file};
}

std::vector<Checkpoint> epochs_in(
    const std::filesystem::path& training_folder) {
  std::vector<Checkpoint> epochs;
  for (std::int64_t i = 1; exists(epoch_file(training_folder, i)); ++i) {
    const auto file = epoch_file(training_folder, i);
    epochs.push_back({i, Tuning(file).step, file});
  }
  if (epochs.empty()) refuse_missing_weights(training_folder);
  return epochs;
}

Checkpoint chosen_epoch(const std::filesystem::path& evaluation_folder,
                        const std::filesystem::path& training_folder) {
  return epoch_numbered(epochs_in(training_folder),
                        choice_in(evaluation_folder).epoch);
}

}  // namespace ablate
