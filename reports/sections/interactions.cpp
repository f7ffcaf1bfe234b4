#include "reports/sections/interactions.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/render/numbers.h"
#include "reports/sections/forest.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

/// By the effect's axis and level, and then the level of the other axis.
using LevelEffects = std::map<std::tuple<size_t, int, int>, const Estimate*>;

TitledTable by_level_table(const Wording& words, size_t group, size_t one,
                           size_t other, const LevelEffects& effects) {
  const std::vector<Axis>& axes = words.results().axes;
  std::vector<const Estimate*> estimates;
  for (const auto& [key, estimate] : effects) estimates.push_back(estimate);
  const Forest forest(words, estimates);
  Table table{.id = fmt::format("by-level-{}-{}-{}", group, one, other),
              .columns = {{"Comparison"}, {"Where"}}};
  forest.add_columns(table);
  table.columns.push_back(words.basis_column());
  for (const auto& [key, estimate] : effects) {
    const auto [axis, level, at] = key;
    const Axis& condition = axes[axis == one ? other : one];
    std::vector<Entry>& row = table.rows.emplace_back(std::vector<Entry>{
        {axis_title(axes[axis]) + ": " +
         words.comparison({group, axis, level, 0})},
        {axis_title(condition) + "=" + level_title(condition, at)}});
    forest.add_entries(*estimate, "", row);
    row.push_back(Wording::basis_entry(*estimate));
  }
  return {
      words.within(fmt::format("The effects of {} and {}, each at the "
                               "levels of the other",
                               axis_title(axes[one]), axis_title(axes[other])),
                   group),
      std::move(table)};
}

}  // namespace

std::vector<TitledTable> effects_by_level(const Wording& words) {
  std::map<std::array<size_t, 3>, LevelEffects> by_axes;
  for (const Interaction& held : words.analysis().interactions) {
    if (!held.holds()) continue;
    auto& effects =
        by_axes[{held.group, held.effect.axis, held.condition.axis}];
    for (const auto& [at, estimate] : held.by_level)
      effects[{held.effect.axis, held.effect.level, at}] = &estimate;
    for (const auto& [at, estimate] : held.other_by_level)
      effects[{held.condition.axis, held.condition.level, at}] = &estimate;
  }
  std::vector<TitledTable> tables;
  tables.reserve(by_axes.size());
  for (const auto& [key, effects] : by_axes)
    tables.push_back(by_level_table(words, key[0], key[1], key[2], effects));
  return tables;
}

std::string reversal_phrase(const Wording& words, const Reversal& reversal) {
  const auto at = [&](const std::pair<int, Estimate>& effect) {
    return words.delta(effect.second) + " with " +
           words.level(reversal.axis, effect.first);
  };
  return at(reversal.highest) + ", and " + at(reversal.lowest);
}

Sections interaction_sections(const Report& report) {
  const Wording words(report.analysis);
  const std::vector<Interaction>& all = report.analysis.interactions;
  const auto tested = static_cast<size_t>(std::ranges::count_if(
      all, [](auto& one) { return one.p_adjusted.has_value(); }));
  const auto inseparable = static_cast<size_t>(std::ranges::count_if(
      all, [](auto& one) { return one.estimate.inseparable; }));
  if (tested + inseparable == 0) return {};
  Table table{.id = "interactions",
              .columns = {{"The effect of"},
                          {"Changes with"},
                          {"By", Content::kNumber},
                          {"95% interval", Content::kNumber},
                          {"Holm p", Content::kNumber},
                          words.basis_column()},
              .sql = report.queries.cells};
  for (const Interaction& interaction : all) {
    if (!interaction.holds()) continue;
    const auto& [group, effect, condition, estimate, p, by_level,
                 other_by_level] = interaction;
    table.rows.push_back(
        {{contrast_title(words, {group, effect.axis, effect.level, 0})},
         {words.level(condition.axis, condition.level) + " in place of " +
          words.level(condition.axis, 0)},
         {words.delta(estimate), estimate.delta},
         {words.interval(estimate), estimate.low},
         {p_text(p), p},
         Wording::basis_entry(estimate)});
  }
  Section section{"interactions", "Interactions", {}, Rank::kSubpart};
  if (inseparable > 0) {
    section.blocks.emplace_back(
        Paragraph{fmt::format("The runs cannot separate {} from other effects.",
                              count_of(inseparable, "interaction")),
                  "quiet"});
  }
  if (table.rows.empty() && tested > 0) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("No effect was shown to depend on another axis ({}).",
                    count_of(tested, "test")),
        "quiet"});
  } else if (!table.rows.empty()) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("Of {} tested, {} held.", tested, table.rows.size()),
        "quiet"});
    section.blocks.emplace_back(std::move(table));
    for (auto& [title, effects] : effects_by_level(words)) {
      section.blocks.emplace_back(Paragraph{title + ":"});
      section.blocks.emplace_back(std::move(effects));
    }
  }
  return {std::move(section)};
}

}  // namespace ablate::reports
