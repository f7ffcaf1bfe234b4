#pragma once

#include "harness/queue/reuse.h"

namespace ablate {

/// The known jobs of each recipe, with the preferred ones first.
using JobsByRecipe =
    std::unordered_map<std::string_view, std::vector<const KnownJob*>>;

JobsByRecipe jobs_by_recipe(const KnownWork& known);

/// For each job of the plan, a known one that would give the same result, or
/// else a new key. Command jobs of 0.1.0 get the recipes that they now match.
std::vector<JobChoice> choose_jobs(Database& database,
                                   const Submission& submission,
                                   KnownWork& known, CommandInputs* inputs);

/// Chooses again for one job, which is to follow other jobs than the plan's.
JobChoice choose_job_after(const Job& planned, std::vector<std::string> needs,
                           const JobsByRecipe& known, CommandInputs* inputs);

/// By place in the plan, the settings that the study's runs were stored with.
std::map<size_t, Json> stored_settings(
    Database& database, const std::map<size_t, std::int64_t>& runs);

}  // namespace ablate
