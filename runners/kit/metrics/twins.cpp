#include "runners/kit/metrics/twins.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/errors.h"

namespace ablate {

void refuse_guessed_twins(const std::vector<PairedExample>& pairs) {
  std::vector<size_t> positions;
  std::map<std::string_view, std::vector<const PairedExample*>> by_text;
  for (const auto& pair : pairs) {
    if (pair.position) positions.push_back(*pair.position);
    by_text[pair.text].push_back(&pair);
  }
  if (std::ranges::is_sorted(positions)) return;
  for (const auto& [text, twins] : by_text) {
    const auto& first = *twins.front();
    bool guessed = false;
    bool truths_differ = false;
    bool answers_differ = false;
    for (const auto* twin : twins) {
      guessed = guessed || (twin->position && !twin->by_id);
      truths_differ = truths_differ || twin->truth != first.truth;
      answers_differ = answers_differ || twin->answer != first.answer;
    }
    if (guessed && truths_differ && answers_differ) {
      throw InputError(fmt::format(
          "examples '{}' and '{}' have the same text, and the predictions are "
          "in another order, so it is unclear which is whose; give every "
          "prediction the id of its example",
          first.id, twins[1]->id));
    }
  }
}

}  // namespace ablate
