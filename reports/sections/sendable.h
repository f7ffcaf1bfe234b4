#pragma once

#include "reports/sections/redactor.h"
#include "reports/sections/report.h"

namespace ablate::reports {

enum class Markup { kPlain, kLatex };

/// Gives each label that has raw LaTeX that as its text; see raw_latex().
void use_latex_labels(Results& results);

/// The report without what must not leave the workspace. Every format is
/// written from these, so a new field that holds text is dealt with here.
///
/// Text that was never meant for a reader is left out whole: lines of logs, the
/// study file's comments, command and text settings, and most facts. What was
/// meant for one, such as levels and notes, goes through a Redactor.
std::pair<Report, Details> sendable(const Report& report, Details details,
                                    Markup markup = Markup::kPlain);

// Parts of that, for the pages of a read-only link.

Results sendable_results(const Redactor& redactor, Results results);

/// A failure's error goes on to quote the log, so only an opening that Ablate
/// is known to have written is kept.
std::string sendable_error(const Redactor& redactor, const std::string& state,
                           const std::string& error);

/// Their names, numbers and booleans, and the model.
Json sendable_settings(const Redactor& redactor, const Json& settings);

void redact_changes(const Redactor& redactor, Changes& changes);
void redact_scores(const Redactor& redactor, CellScores& scores);

}  // namespace ablate::reports
