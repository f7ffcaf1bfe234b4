#pragma once

// The dashboard's SQL console. A query is one SELECT, run read-only by a role
// that can read the public views and nothing else.

#include "harness/results/outline.h"

namespace ablate {

constexpr int kConsoleSeconds = 5;
constexpr size_t kConsoleExportRows = 10000;

/// The order and the filter apply to the whole result.
struct ConsoleQuery {
  std::string sql;
  size_t sort = 0;  // A column, counted from 1; zero keeps the query's order.
  bool descending = false;
  std::string filter;  // Words that a row must all have, in any case.
  size_t skip = 0;
};

struct ConsoleRows {
  std::vector<std::string> columns;
  std::vector<std::string> types;
  std::vector<std::vector<Json>> rows;
  bool more = false;
};

/// The first `limit` rows. Throws InputError if the SQL is at fault.
ConsoleRows console_rows(Database& database, const ConsoleQuery& query,
                         size_t limit);

/// As CSV, or else as JSON. Too many rows are refused, never cut short.
std::string console_export(Database& database, const ConsoleQuery& query,
                           bool csv);

/// `view`, `comment`, `columns` and a `query` for each public view.
Json list_views(Database& database);

/// Queries to start from, with their titles.
std::vector<std::pair<std::string, std::string>> sample_queries();

}  // namespace ablate
