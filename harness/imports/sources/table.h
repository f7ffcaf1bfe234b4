#pragma once

// A table of runs, before its columns are given their meanings.

#include <filesystem>
#include <optional>
#include <vector>

#include "common/tables/rows.h"

namespace ablate::imports {

/// Each row's cells are flat, and those without a value are null.
std::vector<Row> read_flat_rows(const std::filesystem::path& path);

/// Reads a table's numbers, with the decimal sign that its scores show.
class TableNumbers {
 public:
  /// Learns from one of the scores.
  void observe(const Json& cell);

  bool has_decimal_comma() const { return comma_; }

  /// Nothing if it is no number, or could be either of two.
  std::optional<double> number(const Json& cell) const;

 private:
  bool comma_ = false;
};

/// In seconds since 1970, from ISO 8601; otherwise 0.
double time_in_cell(const Json& cell);

/// In seconds, from a number of them or from such as "1.5min"; otherwise 0.
double duration_in_cell(const Json& cell);

}  // namespace ablate::imports
