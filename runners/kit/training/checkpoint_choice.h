#pragma once

// Which checkpoint is tested: the one with the best validation score, and of
// equal ones the later. A training applies that rule as it goes, or it keeps
// every epoch and leaves the choice to the evaluation.

#include "runners/kit/training/fine_tuning.h"

namespace ablate {

struct Checkpoint {
  std::int64_t epoch = 0;  // From 1; 0 if the training kept only its best.
  std::int64_t step = 0;
  std::filesystem::path weights;  // Empty for an untuned model.
};

struct Validation {
  double score = 0;
  std::vector<Event> events;  // The split's results, if scoring made them.
};

/// Trains, and leaves only the best weights. `metric` may be "last", and then
/// `validate` is never called.
void fine_tune_to_best(const Attempt& attempt, const FineTuning& what,
                       const std::string& metric,
                       const std::function<double()>& validate);

/// Trains, and leaves the weights of each epoch. A `validation_loss`, if given,
/// chooses nothing: it is logged for pruning, after a ninth and a third.
void fine_tune_each_epoch(const Attempt& attempt, const FineTuning& what,
                          const std::function<double()>& validation_loss);

struct ChosenEpoch {
  Checkpoint checkpoint;
  std::vector<Event> validation;  // As in Validation.
};

/// `metric` may be "last". Goes on from what an earlier attempt left in the
/// folder.
ChosenEpoch choose_epoch(
    const Attempt& attempt, const std::vector<Checkpoint>& epochs,
    const std::string& metric,
    const std::function<Validation(const Checkpoint&)>& validate);

// Each of these throws InputError if the weights have gone.

/// The folder of the training that a job needs. Empty if it needs none.
std::filesystem::path training_folder_of(const Json& job);

/// What fine_tune_to_best left in a folder, unless the path is empty.
Checkpoint best_in(const std::filesystem::path& training_folder);

/// What fine_tune_each_epoch left in a folder, in order.
std::vector<Checkpoint> epochs_in(const std::filesystem::path& training_folder);

/// What choose_epoch chose.
Checkpoint chosen_epoch(const std::filesystem::path& evaluation_folder,
                        const std::filesystem::path& training_folder);

}  // namespace ablate
