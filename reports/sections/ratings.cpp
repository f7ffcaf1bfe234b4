#include "reports/sections/ratings.h"

#include <fmt/format.h>

#include "common/wording.h"
#include "reports/sections/cell_table.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

constexpr const char* kHowAveraged =
    "Each example's scores are averaged first, so every example has the same "
    "weight in a mean, however many people scored it.";

Table agreement_table(const Results& results,
                      const std::vector<CriterionSummary>& criteria) {
  Table table{
      .id = "agreement",
      .columns = {{"Criterion"}, {"Krippendorff’s α", Content::kNumber}},
      .sortable = false,
      .footer =
          "1 is full agreement and 0 is chance; below 0.67, ratings are "
          "usually "
          "thought unreliable. It needs replies that two people rated."};
  for (const auto& [name, agreement, cells] : criteria) {
    table.rows.push_back({{metric_title(results, name)},
                          {agreement ? fixed(*agreement, 2) : kNoValue}});
  }
  return table;
}

/// A half-filled page or a new criterion leaves some means with other examples
/// than their row gives.
Entry mean_entry(const RatingMean& own, size_t examples_of_row) {
  Entry entry{fixed(own.mean, 2), own.mean};
  if (own.low)
    entry.detail =
        fmt::format("{} to {}", fixed(*own.low, 2), fixed(*own.high, 2));
  if (own.examples != examples_of_row)
    entry.detail += (own.low ? ", " : "") + count_of(own.examples, "example");
  return entry;
}

Sections earlier_rating_sections(const Results& results,
                                 const Ratings& ratings) {
  if (ratings.earlier.empty()) return {};
  Table table{.id = "earlier-ratings", .footer = kHowAveraged};
  for (const Axis& axis : results.axes)
    table.columns.push_back({axis_title(axis)});
  table.columns.insert(table.columns.end(), {{"Seed", Content::kNumber},
                                             {"Version", Content::kNumber},
                                             {"Criterion"},
                                             {"Mean", Content::kNumber},
                                             {"Scores", Content::kNumber}});
  const auto count = [](auto number) {
    return Entry{std::to_string(number), static_cast<double>(number)};
  };
  for (const EarlierRatings& earlier : ratings.earlier) {
    std::vector<Entry>& row = table.rows.emplace_back();
    for (size_t axis = 0; axis < results.axes.size(); ++axis)
      row.push_back(level_entry(results.axes[axis], earlier.levels[axis]));
    row.insert(row.end(), {count(earlier.seed),
                           count(earlier.version),
                           {metric_title(results, earlier.criterion)},
                           {fixed(earlier.mean, 2), earlier.mean},
                           count(earlier.scores)});
  }
  return {{"earlier-ratings",
           "Ratings of earlier outputs",
           {Paragraph{"These runs have since been redone, discarded or taken "
                      "out of the study. Their scores are kept, and count "
                      "again if the same outputs return.",
                      "quiet"},
            std::move(table)}}};
}

}  // namespace

std::vector<CriterionSummary> summarise_ratings(const Analysis& analysis,
                                                const Ratings& ratings) {
  std::map<std::int64_t, const Cell*> cell_of;
  for (const Cell& cell : analysis.cells) {
    for (const Run* run : cell.runs) cell_of[run->id] = &cell;
  }
  std::vector<CriterionSummary> criteria;
  for (const std::string& name : ratings.criteria) {
    std::vector<const Rating*> all;
    std::map<const Cell*, std::vector<const Rating*>> by_cell;
    for (const Rating& rating : ratings.given) {
      if (rating.criterion != name || !cell_of.contains(rating.run)) continue;
      all.push_back(&rating);
      by_cell[cell_of[rating.run]].push_back(&rating);
    }
    if (all.empty()) continue;
    auto& summary = criteria.emplace_back(name, agreement_of(all));
    for (const auto& [cell, own] : by_cell) summary.cells[cell] = mean_of(own);
  }
  return criteria;
}

Sections rating_sections(const Analysis& analysis, const Ratings& ratings) {
  const auto criteria = summarise_ratings(analysis, ratings);
  Sections earlier = earlier_rating_sections(*analysis.results, ratings);
  if (criteria.empty()) return earlier;
  std::map<const Cell*, RatingMean> rated;
  for (const auto& criterion : criteria)
    rated.insert(criterion.cells.begin(), criterion.cells.end());
  std::vector<const Cell*> cells;
  cells.reserve(rated.size());
  for (const auto& [cell, mean] : rated) cells.push_back(cell);

  CellTable table(analysis, std::move(cells), "ratings");
  for (const auto& criterion : criteria) {
    table.add(
        {metric_title(*analysis.results, criterion.name), Content::kNumber},
        [&](const Cell& cell) {
          if (!criterion.cells.contains(&cell)) return Entry{kNoValue};
          const RatingMean& own = criterion.cells.at(&cell);
          return mean_entry(own, rated.at(&cell).examples);
        });
  }
  const auto add_count = [&](const char* title, size_t RatingMean::* count) {
    table.add({title, Content::kNumber}, [&](const Cell& cell) {
      const RatingMean& own = rated.at(&cell);
      return Entry{std::to_string(own.*count), static_cast<double>(own.*count)};
    });
  };
  add_count("Examples", &RatingMean::examples);
  add_count("Raters", &RatingMean::raters);
  Table means = table.take();
  means.sql = ratings.sql;
  means.footer += std::string(means.footer.empty() ? "" : " ") + kHowAveraged;
  Sections sections{
      {"ratings",
       "Ratings by people",
       {Paragraph{"Mean scores from 1 to 5 for the outputs of one run of each "
                  "cell, given "
                  "blind. The 95% interval of each covers the choice of "
                  "examples and, with "
                  "two or more, of raters.",
                  "quiet"},
        std::move(means)}},
      {"agreement",
       "Agreement between raters",
       {agreement_table(*analysis.results, criteria)},
       Rank::kSubpart}};
  append(sections, std::move(earlier));
  return sections;
}

}  // namespace ablate::reports
