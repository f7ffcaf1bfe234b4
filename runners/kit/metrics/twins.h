#pragma once

// Twins are gold examples with the same text, so only ids or the order of a
// file can say which prediction is whose.

#include <optional>
#include <string>
#include <vector>

namespace ablate {

/// A gold example, and the prediction that it was given.
struct PairedExample {
  std::string id;
  std::string text;  // Equal in twins.
  std::string truth;
  std::string answer;
  std::optional<size_t> position;  // Of the prediction, in its file.
  bool by_id = false;
};

/// `pairs` are in the gold's order. Throws InputError if the predictions are
/// not, and twins that differ in truth and in answer were not paired by id.
void refuse_guessed_twins(const std::vector<PairedExample>& pairs);

}  // namespace ablate
