#pragma once

// What a reader sees in place of a name: the study's label, if it has one.

#include "reports/stats/results.h"

namespace ablate::reports {

std::string axis_title(const Axis& axis);
std::string level_title(const Axis& axis, int level);
std::string task_title(const Results& results, const std::string& task);

/// Also for what is logged by step, and for the criteria of ratings.
std::string metric_title(const Results& results, const std::string& metric);

/// The customary spelling, such as "ROUGE-L", whatever a study says.
std::string metric_title(const std::string& metric);

/// Absent unless the study or the metric's name says which way is better.
std::optional<Goal> goal_of(const Results& results, const std::string& metric);

}  // namespace ablate::reports
