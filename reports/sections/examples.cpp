#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

const char* change_word(const ChangedExample& example) {
  if (example.beyond_chance) return example.gain > 0 ? "Fixed" : "Broke";
  return example.gain > 0 ? "Better" : "Worse";
}

const char* matches_title(const Wording& words) {
  return words.results().design.matched() ? "matched runs" : "pairings of runs";
}

Card change_card(const Wording& words, const Contrast& contrast,
                 const ChangedExample& example) {
  const bool fixed = example.gain > 0;
  const auto answer = [&](const Answer& given, int level, bool better) {
    return Pane{fmt::format("{} (run {})", words.level(contrast.axis, level),
                            given.run->id),
                given.text.output, better ? "better" : "worse"};
  };
  const std::string task =
      words.analysis().tasks.empty()
          ? ""
          : " in " + task_title(words.results(), example.task);
  return {
      fmt::format("{}: {}{}", change_word(example), example.example, task),
      fmt::format("better in {} and worse in {} of {} {}{}", example.improved,
                  example.worsened, example.matches, matches_title(words),
                  example.beyond_chance ? "" : ", which may be chance"),
      {{"Input", example.level.text.input, "input"},
       answer(example.baseline, contrast.baseline, !fixed),
       answer(example.level, contrast.level, fixed),
       {"Gold", example.level.text.gold}}};
}

bool has_text(const ChangedExample* example) {
  const auto& [input, output, gold] = example->level.text;
  return !input.empty() || !output.empty() || !gold.empty() ||
         !example->baseline.text.output.empty();
}

/// For examples that have counts and no text.
Table change_table(const Wording& words, size_t contrast,
                   const std::vector<const ChangedExample*>& examples) {
  const bool tasks = !words.analysis().tasks.empty();
  Table table{
      .id = fmt::format("changes-{}", contrast),
      .columns = {{"Example"},
                  {"Change"},
                  {"Better in", Content::kNumber},
                  {"Worse in", Content::kNumber},
                  {fmt::format("Of {}", matches_title(words)),
                   Content::kNumber}},
      .sortable = false,
      .footer =
          "To see their texts, report each example's input, output and gold."};
  for (const ChangedExample* example : examples) {
    table.rows.push_back(
        {{.text = example->example,
          .detail = tasks ? task_title(words.results(), example->task) : ""},
         {.text = change_word(*example),
          .detail = example->beyond_chance ? "" : "may be chance"},
         {std::to_string(example->improved)},
         {std::to_string(example->worsened)},
         {std::to_string(example->matches)}});
  }
  return table;
}

std::string change_summary(const Wording& words, const Changes& changes) {
  const Contrast& contrast = words.analysis().contrasts[changes.contrast];
  std::string text = fmt::format(
      "Against {}, {} did better on {} and worse on {} of {}. ",
      words.level(contrast.axis, contrast.baseline),
      words.level(contrast.axis, contrast.level), changes.total_better,
      changes.total_worse, count_of(changes.compared, "example"));
  if (changes.total_better + changes.total_worse == 0) return text;
  if (!changes.by_chance)
    return text + "With one seed, any of these changes may be chance.";
  if (changes.total_fixed + changes.total_broken == 0) {
    return text +
           "None of them changed more steadily than a change of seed can "
           "explain, so none counts as fixed or broken.";
  }
  text += fmt::format(
      "Counting only what holds from seed to seed, it fixed {} and broke {}",
      changes.total_fixed, changes.total_broken);
  if (const auto chance = std::lround(*changes.by_chance); chance > 0)
    text += fmt::format(", about {} of them by chance", chance);
  return text + ".";
}

}  // namespace

std::string change_title(const Wording& words, const Changes& changes) {
  const std::string title =
      contrast_title(words, words.analysis().contrasts[changes.contrast]);
  if (!changes.by_chance) {
    return fmt::format("{} · better on {} and worse on {}, with one seed",
                       title, changes.total_better, changes.total_worse);
  }
  if (changes.total_fixed + changes.total_broken == 0)
    return title + " · no example changed beyond chance";
  return fmt::format("{} · fixed {} and broke {}", title, changes.total_fixed,
                     changes.total_broken);
}

std::vector<Block> change_blocks(const Analysis& analysis,
                                 const Changes& changes) {
  if (changes.compared == 0) {
    return {Paragraph{
        "No matched runs have counts for the same examples. A runner gives "
        "them in events with an example and its counts.",
        "empty"}};
  }
  const Wording words(analysis);
  std::vector<Block> blocks{Paragraph{change_summary(words, changes)}};
  std::vector<const ChangedExample*> shown;
  for (const auto* examples : {&changes.fixed, &changes.broken}) {
    for (const ChangedExample& example : *examples) shown.push_back(&example);
  }
  if (shown.empty()) return blocks;
  if (std::ranges::none_of(shown, has_text)) {
    blocks.emplace_back(change_table(words, changes.contrast, shown));
    return blocks;
  }
  blocks.emplace_back(Paragraph{
      "The largest changes come first, each from the runs that show it best.",
      "quiet"});
  for (const ChangedExample* example : shown) {
    blocks.emplace_back(
        change_card(words, analysis.contrasts[changes.contrast], *example));
  }
  return blocks;
}

}  // namespace ablate::reports
