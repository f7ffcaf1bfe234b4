#include "reports/sections/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/errors.h"
#include "reports/render/html.h"
#include "reports/render/latex.h"
#include "reports/render/tables.h"
#include "reports/render/writers.h"
#include "reports/sections/design.h"
#include "reports/sections/history.h"
#include "reports/sections/interactions.h"
#include "reports/sections/ratings.h"
#include "reports/sections/report_json.h"
#include "reports/sections/sections.h"
#include "reports/sections/sendable.h"
#include "reports/sections/trends.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostTerminalRows = 24;

Sections example_sections(const Report& report, const Details& details) {
  Sections sections(1, {"examples", "Examples fixed and broken"});
  const Wording words(report.analysis);
  for (const Changes& changes : details.changes) {
    sections.push_back({fmt::format("examples-{}", changes.contrast),
                        change_title(words, changes),
                        change_blocks(report.analysis, changes),
                        Rank::kFolded});
  }
  sections[0].blocks =
      details.changes.empty()
          ? change_blocks(report.analysis, {})
          : std::vector<Block>{Paragraph{
                "A few for each comparison; ablate serve has them all.",
                "quiet"}};
  return sections;
}

Page whole_report(const Report& report, const Details& details) {
  std::set<size_t> with_examples;
  for (const Changes& changes : details.changes)
    with_examples.insert(changes.contrast);
  const Addresses addresses{.examples = [&](size_t contrast) {
    return with_examples.contains(contrast)
               ? fmt::format("#examples-{}", contrast)
               : "";
  }};
  Page page{.title = report.results().study,
            .subtitle =
                study_summary(report.results(), cells_in_grid(report.analysis)),
            .tabs = {{"Answer", "#answer"},
                     {"Effects", "#effects"},
                     {"Grid", "#grid"},
                     {"Curves", "#curves"},
                     {"Costs", "#costs"},
                     {"Examples", "#examples"},
                     {"Next", "#next"},
                     {"Methods", "#methods"}}};
  Sections& sections = page.sections;
  sections.push_back(answer_section(report));
  append(sections, note_sections(report.results()));
  append(sections, effect_sections(report, addresses));
  append(sections,
         grid_sections(report, addresses,
                       Levels(report.results().axes.size(), kNoLevel)));
  Sections scores = score_sections(report.analysis, details.scores);
  if (!scores.empty()) {
    page.tabs.insert(std::ranges::find(page.tabs, "#curves", &Link::href),
                     {"Metrics", "#scores"});
  }
  append(sections, std::move(scores));
  append(sections, rating_sections(report.analysis, details.ratings));
  append(sections, curve_sections(report.results(), details.curves));
  sections.push_back(cost_section(report));
  append(sections, example_sections(report, details));
  append(sections, method_sections(report));
  return page;
}

std::string html_report(const Report& report, const Details& details) {
  return to_html(whole_report(report, details));
}

std::string json_report(const Report& report, const Details& details) {
  return to_text(report_json(report, details)) + "\n";
}

std::string markdown_report(const Report& report, const Details& details) {
  return to_markdown(whole_report(report, details));
}

/// The cells that tuning kept, or that stand in where it kept none.
std::vector<const Cell*> tuned_cells(const Analysis& analysis) {
  std::vector<const Cell*> cells;
  for (const Group& group : analysis.groups) {
    std::ranges::copy_if(
        group.cells, std::back_inserter(cells),
        [](const Cell* cell) { return cell->state != kNotRun; });
  }
  return cells;
}

std::string latex_ratings(const Report& report, const Ratings& ratings) {
  std::string text;
  for (const Section& section : rating_sections(report.analysis, ratings)) {
    std::string caption = section.heading + ".";
    for (const Block& block : section.blocks) {
      if (const auto* paragraph = std::get_if<Paragraph>(&block))
        caption += " " + paragraph->text;
      if (const auto* table = std::get_if<Table>(&block))
        text += to_latex(*table, caption);
    }
  }
  return text;
}

std::string latex_report(const Report& report, const Details& details) {
  const Results& results = report.results();
  std::string text = to_latex(
      brief_grid(report.analysis, tuned_cells(report.analysis)),
      fmt::format(
          "{} in the study {}{}: mean and standard deviation over n seeds; {}. "
          "Bold marks the choice that validation recommends.",
          Wording(report.analysis).score_title(), results.study,
          results.version < results.versions
              ? " (" + version_phrase(results) + ")"
              : "",
          direction(results)));
  const Wording words(report.analysis);
  for (const Trend& trend : report.analysis.trends) {
    text += to_latex(trend_table(words, trend),
                     trend_title(words, trend) +
                         ", with each level's step from the one before. " +
                         trend_sentence(words, trend));
  }
  for (const auto& [title, table] : effects_by_level(words))
    text += to_latex(table, title + ".");
  return latex_file(text + latex_ratings(report, details.ratings));
}

/// The table has a row for each cell.
void add_rating_columns(const Analysis& analysis, const Ratings& ratings,
                        Table& table) {
  const auto text = [](Number value) { return value ? to_text(*value) : ""; };
  for (const auto& criterion : summarise_ratings(analysis, ratings)) {
    for (const char* field : {"", "_low", "_high", "_examples", "_raters"}) {
      table.columns.push_back(
          {"rating_" + criterion.name + field, Content::kNumber});
    }
    for (size_t place = 0; const Cell& cell : analysis.cells) {
      std::vector<Entry>& row = table.rows[place++];
      if (criterion.cells.contains(&cell)) {
        const RatingMean& own = criterion.cells.at(&cell);
        for (std::string value : {text(own.mean), text(own.low), text(own.high),
                                  to_text(own.examples), to_text(own.raters)})
          row.push_back({std::move(value)});
      }
      row.resize(table.columns.size());
    }
  }
}

/// One row per cell, with the JSON report's names and unrounded values.
std::string csv_report(const Report& report, const Details& details) {
  const Results& results = report.results();
  Table table;
  for (const Axis& axis : results.axes) {
    const bool numeric = std::ranges::all_of(axis.levels, &Json::is_number);
    table.columns.push_back(
        {axis.name, numeric ? Content::kNumber : Content::kText});
  }
  std::vector<Column> fields{{"mean", Content::kNumber},
                             {"sd", Content::kNumber},
                             {"n", Content::kNumber},
                             {"validation_mean", Content::kNumber},
                             {"seconds", Content::kNumber},
                             {"peak_memory", Content::kNumber},
                             {"trainable_parameters", Content::kNumber},
                             {"selected"},
                             {"deterministic"},
                             {"state"},
                             {"cause"}};
  const auto& cells = report.analysis.cells;
  if (std::ranges::any_of(cells, &Cell::emulated))
    fields.push_back({"emulated_16_bit"});
  if (std::ranges::any_of(
          cells, [](const Cell& cell) { return cell.flagged.examples > 0; })) {
    for (const Flag& flag : kFlags)
      fields.push_back({flag.name, Content::kNumber});
  }
  table.columns.insert(table.columns.end(), fields.begin(), fields.end());
  for (const std::string& task : report.analysis.tasks) {
    table.columns.push_back({"mean_" + task, Content::kNumber});
  }
  for (const Cell& cell : report.analysis.cells) {
    const Json values = cell_json(report.analysis, cell);
    std::vector<Entry>& row = table.rows.emplace_back();
    const auto add = [&](const Json& value) {
      row.push_back({value.is_null() ? "" : display(value)});
    };
    for (const Axis& axis : results.axes)
      add(values["levels"].value(axis.name, Json()));
    for (const Column& field : fields) add(values[field.title]);
    for (const std::string& task : report.analysis.tasks)
      add(values["tasks"][task]["mean"]);
  }
  add_rating_columns(report.analysis, details.ratings, table);
  name_apart(table, 0, results.axes.size(), "level.{}");
  return to_csv(table);
}

constexpr Format kFormats[] = {
    {"html", "html", "text/html; charset=utf-8", true, html_report},
    {"json", "json", "application/json", true, json_report},
    {"markdown", "md", "text/markdown; charset=utf-8", true, markdown_report},
    {"latex", "tex", "text/x-tex; charset=utf-8", false, latex_report},
    {"csv", "csv", "text/csv; charset=utf-8", false, csv_report},
};

}  // namespace

std::string Format::write(const Report& report, Details details) const {
  const auto [sent, sent_details] =
      sendable(report, std::move(details),
               name == "latex" ? Markup::kLatex : Markup::kPlain);
  return render(sent, sent_details);
}

std::span<const Format> formats() { return kFormats; }

const Format& format_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Format& format : kFormats) {
    if (format.name == name) return format;
    names.emplace_back(format.name);
  }
  throw InputError(
      fmt::format("unknown format '{}'; {}", name, suggest(name, names)));
}

std::string answer_text(const Report& report) {
  std::vector<const Cell*> cells = tuned_cells(report.analysis);
  std::string footer;
  if (cells.size() > kMostTerminalRows) {
    std::erase_if(cells, [](const Cell* cell) { return cell->runs.empty(); });
  }
  if (cells.size() > kMostTerminalRows) {
    const bool ranked = std::ranges::any_of(cells, [](const Cell* cell) {
      return cell->validation.mean.has_value();
    });
    footer = fmt::format(
        "{} of {} cells, {}; the report has all.", kMostTerminalRows / 2,
        cells.size(), ranked ? "by validation score" : "in the grid's order");
    std::ranges::stable_sort(cells, std::greater(), [&](const Cell* cell) {
      const Number mean = cell->validation.mean;
      return mean && !report.results().maximise ? -*mean : mean;
    });
    cells.resize(kMostTerminalRows / 2);
  }
  Table table = brief_grid(report.analysis, cells, !footer.empty());
  table.footer = footer;
  Section answer = answer_section(report);
  if (std::ranges::any_of(report.analysis.contrasts,
                          [](const Contrast& one) {
                            return one.verdict == Verdict::kInconclusive &&
                                   one.estimate.p && !one.identical;
                          }) &&
      !next_steps(report).empty()) {
    answer.blocks.emplace_back(Paragraph{
        "For what is inconclusive, see \"What to run next\" in the report."});
  }
  return to_plain_text({{.blocks = {std::move(table)}}, std::move(answer)});
}

}  // namespace ablate::reports
