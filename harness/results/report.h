#pragma once

#include "harness/results/outline.h"
#include "reports/sections/formats.h"

namespace ablate {

/// Reads the study's results as of one moment, and analyses them.
reports::Report load_report(Database& database, const Outline& outline);

/// Curves by every axis, and a few changed examples for each contrast.
reports::Details load_details(Database& database,
                              const reports::Report& report);

/// The whole report in that format, with the details that it needs.
std::string write_report(Database& database, const reports::Report& report,
                         const reports::Format& format);

/// changed_examples(), with the examples' text.
reports::Changes load_changes(Database& database,
                              const reports::Analysis& analysis,
                              size_t contrast, size_t skip, size_t count);

/// Replaces the study's rows in ablate.contrasts.
void store_contrasts(Database& database, std::int64_t study,
                     const reports::Analysis& analysis);

reports::CellScores load_cell_scores(Database& database,
                                     const reports::Analysis& analysis);

}  // namespace ablate
