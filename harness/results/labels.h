#pragma once

#include <filesystem>

#include "harness/results/outline.h"
#include "reports/paper/request.h"

namespace ablate {

/// Puts stored labels into `results`. Those of what it lacks are passed over,
/// as an earlier version may have other levels.
void apply_labels(const Json& labels, reports::Results& results);

/// Checks and stores the labels in a YAML file, in place of the study's own.
void load_labels_from(Database& database, const Outline& outline,
                      const std::filesystem::path& file);

/// Checks the labels in the study's file as it is now, and stores them if they
/// have changed. Does nothing if that file has gone or holds another study.
void reload_labels(Database& database, const Outline& outline);

/// Throws InputError if the file that was submitted labels a task or a metric
/// that the finished study does not have.
void check_submitted_labels(Database& database, const Outline& outline);

reports::ScoreNames load_score_names(Database& database, std::int64_t study);

}  // namespace ablate
