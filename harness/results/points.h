#pragma once

// Reading what jobs logged by step.

#include <functional>

#include "harness/database/database.h"
#include "reports/stats/curve_builder.h"

namespace ablate {

/// Something that jobs logged by step for one task: points, or validation
/// scores.
struct LoggedMetric {
  std::string name;
  bool validation = false;
  std::string task;
  bool one_of_several = false;  // Other tasks have it too.
  std::int64_t first_step = 0;
  std::int64_t last_step = 0;
  std::string shown_name;
  std::string shown_task;

  /// Such as "loss" or "validation f1".
  std::string family() const;
  /// The same, with its task if that tells it from others.
  std::string title() const;
};

/// Gives a name as the reader may see it.
using ShownName = std::function<std::string(const std::string&)>;

/// Losses come first, then validation scores, then the rest.
std::vector<LoggedMetric> logged_metrics(
    Database& database, const std::vector<std::int64_t>& jobs,
    const ShownName& shown = std::identity());

/// The losses and the primary metric; or, without those, the first few.
std::vector<LoggedMetric> main_metrics(std::vector<LoggedMetric> metrics,
                                       const std::string& primary);

/// Those with that title, or of that family.
std::vector<LoggedMetric> metrics_called(
    const std::vector<LoggedMetric>& metrics, const std::string& title);

using BucketReader =
    std::function<void(size_t place, std::span<const reports::Bucket>)>;

/// Gives the points of each of `jobs` in turn, with its place there. They are
/// fine enough for the view, and include one on each side of it.
void read_buckets(Database& database, std::span<const std::int64_t> jobs,
                  const LoggedMetric& metric, const reports::CurveView& view,
                  const BucketReader& reader);

}  // namespace ablate
