#pragma once

#include "harness/dashboard/controls.h"
#include "harness/dashboard/visit.h"
#include "harness/results/runs.h"
#include "reports/sections/sections.h"

namespace ablate::dashboard {

using reports::Page;

Page studies_page(const Visit& visit);
Page study_page(const Visit& visit);
Page run_page(const Visit& visit);
Page compare_page(const Visit& visit);
Page actions_page(const Visit& visit);
Page console_page(const Visit& visit);

/// The owner's buttons for those runs, each with a `run_id`, `state` and
/// `notes`.
reports::Section action_section(const Visit& visit, const Json& runs);
Response act_on_runs(const Visit& visit);
/// What the action that led here did, if one did.
reports::Sections action_outcome(const Visit& visit);

reports::ProgressBar progress_bar(const Json& states, std::string caption);
/// Of the `running` jobs of load_progress().
reports::Table running_table(const Visit& visit, const Json& jobs);
reports::Section progress_section(const Visit& visit, const Outline& outline);
reports::Sections run_list_sections(const Visit& visit, const Outline& outline);
reports::Sections ratings_tab(const Visit& visit,
                              const reports::Report& report);

Page links_page(const Visit& visit);
// For the forms there and on the Ratings tab, to which they lead back.
Response post_link(const Visit& visit);
Response post_rater(const Visit& visit);
Response post_withdrawal(const Visit& visit);

/// All that a rater's key opens. It names no study, run or level, and links to
/// no other page.
Page rating_page(const Visit& visit);
Response post_scores(const Visit& visit);

/// All the rows of the console's query, as CSV or JSON.
Response console_file(const Visit& visit);

// What the pages and the API both read from an address.

Json chosen_runs(const Visit& visit, const Outline& outline);
Json chosen_examples(const Visit& visit);
reports::Changes chosen_changes(const Visit& visit,
                                const reports::Analysis& analysis);

constexpr size_t kPageExamples = 10;

/// A choice of the run's splits, and one of its tasks.
std::vector<reports::Field> example_fields(const Address& here,
                                           const Json& run);

reports::Sections curves_tab(const Visit& visit, const reports::Report& report);

// Curves for the API: of a run, of the runs that `run` names, and of a study.

Json run_curves_json(const Visit& visit);
Json compared_curves_json(const Visit& visit);
Json study_curves_json(const Visit& visit);

/// The runs' curves, with a way to reach metrics that do not fit on the page.
reports::Section run_curve_section(const Visit& visit,
                                   const std::vector<Json>& runs);

/// The images that the run wrote, and a table of all its files.
reports::Section run_file_section(const Visit& visit);
Json run_files_json(const Visit& visit);
/// The one that the parameters `job` and `path` name.
Response run_file(const Visit& visit);

/// What the run's attempts used of their machines, and their packages.
reports::Sections run_usage_sections(const Visit& visit);

// Table entries for values that come from the store as JSON.

reports::Entry value_entry(const Json& value);
reports::Entry score_entry(const Json& value);
reports::Entry state_entry(const Json& state, const Json& error = {});
reports::Number number_in(const Json& value);
/// Such as "fp 0 · tp 2".
std::string counts_text(const Json& counts);
std::string time_text(const Json& timestamp);

/// Nested settings as one level, with names such as "tasks.cdr.train".
std::map<std::string, Json> flat_settings(const Json& settings);

}  // namespace ablate::dashboard
