#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/sections/imported.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

std::string cell_score_phrase(const Wording& words, const Cell& cell) {
  if (!cell.score.mean) return "no " + words.results().split + " score";
  std::string spread = cell.deterministic ? "deterministic" : "one seed";
  if (cell.score.sd) {
    spread =
        fmt::format("SD {}, n = {}", words.score(cell.score.sd), cell.score.n);
  }
  return fmt::format("{} {} {} ({})", words.results().split, words.metric(),
                     words.score(cell.score.mean), spread);
}

std::string unknown_sentence(const Results& results, const Group& group) {
  const Cell& first = *group.unknown.front();
  const size_t others = group.unknown.size() - 1;
  std::string text =
      first.validation.mean
          ? fmt::format(
                "Nothing, since the values to tune for {} have no result on "
                "the same seeds and tasks",
                describe(results, first.levels))
          : fmt::format(
                "Nothing yet, since {} has no result and may be the best",
                describe(results, first.levels));
  if (others > 0) text += ", and likewise " + count_of(others, "other cell");
  text += ".";
  if (group.leader == nullptr) return text;
  return text + " Of the rest, " + describe(results, group.leader->levels) +
         " leads on validation.";
}

std::string obstacle_sentence(const Results& results, const Group& group) {
  switch (group.obstacle) {
    case Obstacle::kTokenizers:
      return "Nothing, since the cells' tokenizers differ.";
    case Obstacle::kTasks:
      return "Nothing, since the cells were scored on different tasks.";
    case Obstacle::kSeeds:
      return "Nothing, since no cell beats every other on the seeds that both "
             "finished.";
    case Obstacle::kUnknown:
      return unknown_sentence(results, group);
    default:
      return "Nothing, since no run has a validation score to choose by.";
  }
}

/// Needs a close rival.
std::string close_lead_sentence(const Wording& words, const Group& group) {
  const auto& [rival, size, reach] = group.close_rivals.front();
  Levels differing = rival->levels;
  for (size_t axis = 0; axis < differing.size(); ++axis) {
    if (differing[axis] == group.recommended->levels[axis])
      differing[axis] = kNoLevel;
  }
  const Estimate spread{.low = size - reach.value_or(size),
                        .high = size + reach.value_or(size)};
  const std::string lead =
      fmt::format("lead of {} over {}",
                  words.difference(size, {.low = 0, .high = 2 * size}),
                  describe(words.results(), differing));
  if (!reach) return "With one run a cell, its " + lead + " may be noise.";
  const size_t others = group.close_rivals.size() - 1;
  return fmt::format(
      "Its {} is within the noise of seeds (95% interval {}){}, so other seeds "
      "may choose differently.",
      lead, words.interval(spread),
      others > 0 ? ", as is that over " + count_of(others, "other cell") : "");
}

/// Why the choice is not simply the best mean, and why it may yet change.
void add_reservations(const Results& results, const Group& group,
                      Finding& finding) {
  const Cell& chosen = *group.recommended;
  const Cell* best = &chosen;
  // Means of the same scores in another order differ by rounding.
  const double rounding = 1e-12 * std::abs(*chosen.validation.mean);
  size_t tied = 0;
  size_t awaited = 0;
  for (const Cell* cell : group.cells) {
    awaited += cell->awaited;
    if (cell != &chosen && cell->selected && cell->validation.mean &&
        cell->diverged == chosen.diverged &&
        std::abs(*cell->validation.mean - *chosen.validation.mean) <= rounding)
      ++tied;
    if (cell->selected && cell->validation.mean &&
        cell->diverged > chosen.diverged &&
        (results.maximise ? cell->validation.mean > best->validation.mean
                          : cell->validation.mean < best->validation.mean)) {
      best = cell;
    }
  }
  if (tied > 0) {
    finding.sentences.push_back({fmt::format(
        "It ties on validation with {}, so the choice among them is arbitrary.",
        count_of(tied, "other cell"))});
  }
  if (best != &chosen) {
    finding.sentences.push_back(
        {fmt::format(
             "{} did better where it finished, but diverged on {} of {}.",
             describe(results, best->levels), best->diverged,
             count_of(best->runs.size(), "seed")),
         "quiet"});
  }
  if (awaited > 0) {
    finding.sentences.push_back(
        {fmt::format(
             "This is provisional, with {}{}.{}", count_of(awaited, "run"),
             awaited_words(results),
             results.design.matched()
                 ? " Cells were compared on the seeds that both finished."
                 : ""),
         "quiet"});
  }
}

}  // namespace

Finding recommendation(const Wording& words, size_t place) {
  const Group& group = words.analysis().groups[place];
  const Results& results = words.results();
  const Cell* cell = group.recommended;
  if (group.cells.size() == 1 &&
      (results.axes.empty() || group.obstacle == Obstacle::kNoValidation)) {
    return {words.within("Result", place),
            "recommended",
            {{"The only cell has " + cell_score_phrase(words, *group.cells[0]) +
              "."}}};
  }
  Finding finding{words.within("Recommended", place), "recommended"};
  if (cell == nullptr) {
    finding.sentences.push_back({obstacle_sentence(results, group)});
    return finding;
  }
  std::string text = fmt::format("Validation recommends {}, with {}.",
                                 describe(results, cell->levels),
                                 cell_score_phrase(words, *cell));
  if (results.split == "test")
    text +=
        " On validation it scored " + words.score(cell->validation.mean) + ".";
  finding.sentences.push_back({std::move(text)});
  if (group.promising != nullptr) {
    finding.sentences.push_back({fmt::format(
        "That is the best of the cells that ran. By the effects on validation, "
        "the best of all would be {}, which did not run.",
        describe(results, group.promising->levels))});
  } else if (std::ranges::count(group.all_cells, kNotRun, &Cell::state) > 0) {
    finding.sentences.push_back(
        {"That is the best of the cells that ran.", "quiet"});
  }
  if (!group.close_rivals.empty())
    finding.sentences.push_back({close_lead_sentence(words, group)});
  add_reservations(results, group, finding);
  return finding;
}

}  // namespace ablate::reports
