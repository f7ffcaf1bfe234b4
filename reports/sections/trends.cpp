#include "reports/sections/trends.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/render/charts.h"
#include "reports/render/numbers.h"
#include "reports/render/tables.h"
#include "reports/sections/forest.h"

namespace ablate::reports {
namespace {

std::string point_name(const Wording& words, const Trend& trend, size_t point) {
  return level_title(words.results().axes[trend.axis],
                     trend.points[point].level);
}

/// Such as "rises from 1 to 8", for each stretch of steps decided alike.
std::vector<std::string> stretches(const Wording& words, const Trend& trend) {
  const auto sign = [&](size_t step) {
    const Contrast& contrast = trend.steps[step];
    if (!contrast.decided()) return 0;
    return *contrast.estimate.delta > 0 ? 1 : -1;
  };
  std::vector<std::string> found;
  for (size_t start = 0, end = 0; start < trend.steps.size(); start = end) {
    while (end < trend.steps.size() && sign(end) == sign(start)) ++end;
    if (sign(start) == 0) continue;
    found.push_back(fmt::format(
        "{} from {} to {}", sign(start) > 0 ? "rises" : "falls",
        point_name(words, trend, start), point_name(words, trend, end)));
  }
  return found;
}

std::string ending_sentence(const Wording& words, const Trend& trend) {
  const Number margin = words.results().margin;
  const std::string axis = axis_title(words.results().axes[trend.axis]);
  if (trend.plateau) {
    const char* shape = *trend.plateau == 0 ? "is flat from" : "levels off at";
    if (std::ranges::any_of(std::span(trend.steps).subspan(*trend.plateau),
                            &Contrast::decided))
      shape = "moves by less than the margin from";
    return fmt::format(
        "It {} {}={}: every higher level tried is within ±{} of that.", shape,
        axis, point_name(words, trend, *trend.plateau),
        words.with_unit(significant(words.scaled(*margin))));
  }
  if (!trend.rest) return "";
  const Estimate span{.low = trend.rest->low, .high = trend.rest->high};
  return fmt::format("Past {}, the intervals allow a change of {}{}.",
                     point_name(words, trend, trend.rest->from),
                     words.with_unit(words.interval(span)),
                     margin ? ", so it is not shown to level off"
                            : "; set a margin to test whether it levels off");
}

Chart chart_of(const Wording& words, const Trend& trend) {
  const Axis& axis = words.results().axes[trend.axis];
  const auto scaled = [&](Number value) {
    return value ? words.scaled(*value) : Number();
  };
  TrendChart chart{.title = trend_title(words, trend),
                   .x_title = axis_title(axis),
                   .plateau = trend.plateau};
  for (const auto& [level, mean, failures] : trend.points) {
    chart.marks.push_back(
        {axis.levels[level].get<double>(), level_title(axis, level),
         scaled(mean.delta), scaled(mean.low), scaled(mean.high),
         words.level(trend.axis, level) + ": " + words.score(mean.delta)});
  }
  return trend_chart(chart);
}

void add_trend(const Wording& words, const Trend& trend, Section& section) {
  const Axis& axis = words.results().axes[trend.axis];
  std::string text = trend_sentence(words, trend);
  if (text.empty()) text = "No step between neighbours has a verdict.";
  if (axis.role == Role::kTuned) {
    text +=
        " This axis is tuned: these are all its candidates, and not only "
        "those that validation chose.";
  }
  section.blocks.emplace_back(
      Findings{{{words.within(axis_title(axis), trend.group), "", {{text}}}}});
  if (std::ranges::any_of(trend.points, [](auto& point) {
        return point.mean.delta.has_value();
      }))
    section.blocks.emplace_back(Charts{{chart_of(words, trend)}});
  section.blocks.emplace_back(trend_table(words, trend));
}

}  // namespace

std::string trend_title(const Wording& words, const Trend& trend) {
  return words.within(words.score_title() + " against " +
                          axis_title(words.results().axes[trend.axis]),
                      trend.group);
}

std::string trend_sentence(const Wording& words, const Trend& trend) {
  const auto moves = stretches(words, trend);
  const std::string ending = ending_sentence(words, trend);
  if (moves.empty())
    return ending.empty() ? "" : words.score_title() + ending.substr(2);
  const bool provisional = std::ranges::any_of(trend.steps, [](auto& step) {
    return step.decided() && step.provisional;
  });
  return fmt::format("{} {}{}.{}{}", words.score_title(), listed(moves),
                     provisional ? " (provisional)" : "",
                     ending.empty() ? "" : " ", ending);
}

Table trend_table(const Wording& words, const Trend& trend) {
  const Axis& axis = words.results().axes[trend.axis];
  std::vector<const Estimate*> estimates;
  estimates.reserve(trend.steps.size());
  for (const Contrast& step : trend.steps) estimates.push_back(&step.estimate);
  const Forest forest(words, estimates);
  Table table{.id = fmt::format("trend-{}-{}", trend.group, trend.axis),
              .columns = {{axis_title(axis), Content::kNumber},
                          {words.score_title(), Content::kNumber},
                          {"95% interval", Content::kNumber}},
              .sortable = false};
  forest.add_columns(table, "Step from the level before");
  table.columns.push_back({"Verdict"});
  const bool any_failed = std::ranges::any_of(
      trend.points, [](auto& point) { return point.failures.failed > 0; });
  if (any_failed) table.columns.push_back({"Failed runs", Content::kNumber});
  name_apart(table, 0, 1);
  for (size_t i = 0; const auto& [level, mean, failures] : trend.points) {
    auto& row = table.rows.emplace_back(std::vector<Entry>{
        level_entry(axis, level),
        {words.score(mean.delta)},
        {mean.low ? words.score(mean.low) + " to " + words.score(mean.high)
                  : kNoValue}});
    if (i++ > 0) {
      const Contrast& step = trend.steps[i - 2];
      forest.add_entries(step.estimate, verdict_name(step.verdict), row);
      row.push_back(verdict_entry(step));
    }
    row.resize(table.columns.size());
    if (any_failed) {
      row.back() = {
          .text = fmt::format("{}/{}", failures.failed, failures.ended),
          .style = failures.failed == 0 ? "quiet" : ""};
    }
  }
  return table;
}

Sections trend_sections(const Report& report) {
  constexpr size_t kMostShown = 24;
  const std::vector<Trend>& trends = report.analysis.trends;
  if (trends.empty()) return {};
  const Wording words(report.analysis);
  Section section{"trends", "Trends", {}, Rank::kSubpart};
  section.blocks.emplace_back(Paragraph{
      "Means are over the settings at which every level has a result, and "
      "Δ is the step from the level before. Levels "
      "share some of their noise, so judge a difference by its step, and not "
      "by whether two means' intervals overlap.",
      "quiet"});
  for (size_t i = 0; i < std::min(trends.size(), kMostShown); ++i)
    add_trend(words, trends[i], section);
  if (trends.size() > kMostShown) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("The first {}; the JSON report has all.", kMostShown),
        "quiet"});
  }
  return {std::move(section)};
}

}  // namespace ablate::reports
