#pragma once

// The parts of a report, in order. The file and the dashboard both use them.

#include "reports/render/document.h"
#include "reports/sections/report.h"
#include "reports/sections/wording.h"

namespace ablate::reports {

/// Such as "12 cells × 3 seeds · higher F1 is better".
std::string study_summary(const Results& results, size_t cells);

/// One finding for each compared axis, then the recommended cell.
Findings findings(const Analysis& analysis);

/// The cell that validation recommends in a group, or why none is.
Finding recommendation(const Wording& words, size_t place);

/// What the reader must know before relying on the findings.
std::vector<Paragraph> caveats(const Report& report);

Section answer_section(const Report& report);

/// Discarded runs, notes on runs, and what the plan found, such as texts left
/// out of training. May be empty.
Sections note_sections(const Results& results);

/// The forest plot, pairs left out, interactions and tasks.
Sections effect_sections(const Report& report, const Addresses& addresses);

/// The heat map, the table of cells and the causes of failure, for the cells
/// that have every level in `filter`.
Sections grid_sections(const Report& report, const Addresses& addresses,
                       const Levels& filter);

/// Mean, SD and n for each of these cells, and no more unless asked.
Table brief_grid(const Analysis& analysis,
                 const std::vector<const Cell*>& cells,
                 bool with_validation = false);

/// Every metric for the cells that tuning kept. One named as in "f1:PER" goes
/// in a table of its own. Empty if there is only the primary metric.
Sections score_sections(const Analysis& analysis, const CellScores& scores);

/// A matrix for each or, if there are many classes, the commonest mistakes.
Sections confusion_sections(const Analysis& analysis,
                            const std::vector<Confusions>& confusions);

/// What people said of each cell, and how far they agree. Empty without any.
Sections rating_sections(const Analysis& analysis, const Ratings& ratings);

/// A subsection for each axis that the charts are grouped by.
Sections curve_sections(const Results& results, std::vector<CurveChart> charts);

Section cost_section(const Report& report);

/// Such as "adapter: dora vs lora · fixed 12 and broke 1".
std::string change_title(const Wording& words, const Changes& changes);

/// A summary, then the examples: as cards, or as a table if they have no text.
std::vector<Block> change_blocks(const Analysis& analysis,
                                 const Changes& changes);

/// Such as "adapter: dora vs lora".
std::string contrast_title(const Wording& words, const Contrast& contrast);

/// A sentence for each thing worth running next.
std::vector<std::string> next_steps(const Report& report);

std::string methods_paragraph(const Analysis& analysis);

/// Where compared runs differ in code, versions or data.
std::vector<std::string> provenance_warnings(const Report& report);

/// The levels that gave identical results, for each axis that has any.
std::vector<std::string> identical_warnings(const Analysis& analysis);

/// What to run next, the methods and the provenance.
Sections method_sections(const Report& report);

}  // namespace ablate::reports
