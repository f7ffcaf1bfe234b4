#pragma once

// A table for a paper, apart from its format.

#include "reports/paper/names.h"
#include "reports/paper/standings.h"

namespace ablate::reports {

struct PaperEntry {
  Standing standing;
  bool best = false;
  // As they are printed; each is empty if it is not shown.
  std::string mean;
  std::string sd;
  std::string delta;
  bool significant = false;
  std::string notes;  // The letters of those that apply to it, as in "a,c".
};

struct PaperRow {
  std::vector<std::string> titles;  // One for each of PaperTable::corner.
  std::string notes;                // Those that apply to all of its entries.
  std::vector<PaperEntry> entries;
};

struct PaperNote {
  std::string letter;  // Empty if it applies throughout.
  std::string text;
};

struct PaperTable {
  std::string caption;
  std::vector<std::string> corner;  // The headings over the rows' titles.
  /// Each column's headings, the outermost first. All have equally many.
  std::vector<std::vector<std::string>> columns;
  std::vector<PaperRow> rows;
  /// What the numbers and marks mean.
  std::string explanation;
  std::vector<PaperNote> notes;

  // In place of these, a format says how it sets the SD and the difference.
  static constexpr std::string_view kDeltaPlace = "\xFD";
  static constexpr std::string_view kSdPlace = "\xFE";

  std::string explained(std::string_view sd, std::string_view delta) const;
};

/// Throws InputError if the request does not suit the study.
PaperTable paper_table(const PaperSource& source, PaperRequest request,
                       Markup markup);

/// Such as "Test F1", "F1 on DDI" or "Test scores".
std::string measures_title(const Measures& measures, const Names& names);

/// Sentences on the axes that a table or figure does not show.
std::string unseen_axes(const Results& results, const Arrangement& arrangement,
                        const Names& names);

/// What a significant difference is. `family` is the tests that are corrected
/// together.
std::string test_phrase(const Standings& standings, std::string_view family);
std::string family_phrase(const Standings& standings);

/// Fills in the table's caption and explanation.
void explain(const Results& results, const Measures& measures,
             const Arrangement& arrangement, const Standings& standings,
             const Names& names, PaperTable& table);

/// Gives the entries' notes their letters.
void add_notes(PaperTable& table);

std::string to_latex(const PaperTable& table, Number width,
                     const std::string& label);
std::string to_markdown(const PaperTable& table);
/// Unrounded, and in each metric's own unit.
std::string to_csv(const PaperTable& table);

}  // namespace ablate::reports
