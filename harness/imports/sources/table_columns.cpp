#include "harness/imports/sources/table_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/regex.hpp>
#include <cmath>
#include <set>

#include "harness/imports/sources/source_run.h"
#include "harness/imports/sources/values.h"
#include "harness/ingest/formats/split_rule.h"
#include "schema/goal.h"

namespace ablate::imports {
namespace {

using ColumnRole = TableColumn::Role;
using Cells = std::vector<const Json*>;

/// The columns that a tracker adds to its export, under their plain names.
std::map<std::string, ColumnRole> tracker_columns(
    const std::set<std::string>& names) {
  using enum TableColumn::Role;
  const auto has = [&](const char* name) { return names.contains(name); };
  std::map<std::string, ColumnRole> roles = {
      {"run_id", kId},        {"run_name", kName},    {"status", kStatus},
      {"state", kStatus},     {"start_time", kStart}, {"end_time", kEnd},
      {"notes", kTag},        {"note", kTag},         {"comment", kTag},
      {"comments", kTag},     {"remarks", kTag},      {"name", kName},
      {"unnamed:_0", kUnused}};
  if (has("run_id") && has("source_type")) {  // MLflow's web page.
    roles.insert({{"duration", kDuration},
                  {"source_type", kUnused},
                  {"source_name", kTag},
                  {"user", kTag}});
  } else if (has("run_id") && has("artifact_uri")) {  // mlflow.search_runs().
    roles.insert({{"artifact_uri", kUnused}, {"experiment_id", kTag}});
  } else if (has("name") && (has("created") || has("runtime") || has("sweep") ||
                             has("_wandb") || has("summary._step"))) {
    roles.insert({{"id", kId},
                  {"created", kStart},
                  {"runtime", kDuration},
                  {"updated", kUnused}});
    for (const char* tag :
         {"user", "tags", "sweep", "group", "job_type", "hostname",
          "description", "commit", "github", "gpu_count", "gpu_type"}) {
      roles.emplace(tag, kTag);
    }
  } else {
    // In a table of the user's own, this may well be the method's.
    roles.erase("name");
  }
  return roles;
}

/// "128,256" may be the sizes of two layers, but "20,000" is one number, and so
/// is the former in a column that also has 64000.
bool groups_thousands(const Cells& cells) {
  static const boost::regex whole(R"(\d+|[1-9]\d{0,2}(,\d{3})+)");
  static const boost::regex certain(R"(,0|\d{4})");
  bool any = false;
  for (const Json* cell : cells) {
    if (!boost::regex_match(display(*cell), whole)) return false;
    any = any || boost::regex_search(display(*cell), certain);
  }
  return any;
}

struct ColumnProfile {
  bool numeric = false;
  bool has_fractions = false;
  size_t distinct = 0;
};

ColumnProfile profile_of(const Cells& cells) {
  TableNumbers numbers;
  for (const Json* cell : cells) numbers.observe(*cell);
  std::set<Json> distinct;
  bool has_fractions = false;
  for (const Json* cell : cells) {
    const auto number = numbers.number(*cell);
    if (!number && *cell != "None") return {};
    has_fractions |=
        number && std::isfinite(*number) && *number != std::floor(*number);
    distinct.insert(*cell);
  }
  return {true, has_fractions, distinct.size()};
}

class ColumnReader {
 public:
  explicit ColumnReader(const ImportOptions& options)
      : options_(options), rule_(options.splits), named_(options.named_axes()) {
    named_.push_back(options.seed);
    for (const auto& [name, value] : options.where) named_.push_back(name);
  }

  TableColumn column(const std::string& heading, const Cells& cells,
                     const std::map<std::string, ColumnRole>& trackers) const {
    for (const std::string_view prefix : {"params.", "config."}) {
      if (heading.starts_with(prefix))
        return {ColumnRole::kSetting, heading.substr(prefix.size())};
    }
    if (heading.starts_with("tags."))
      return {ColumnRole::kTag, heading.substr(heading.find('.') + 1)};
    const bool is_logged =
        heading.starts_with("metrics.") || heading.starts_with("summary.");
    const auto name =
        is_logged ? heading.substr(heading.find('.') + 1) : heading;
    if (std::ranges::count(named_, name) > 0)
      return {ColumnRole::kSetting, name};
    if (const auto known = trackers.find(plain_name(name));
        known != trackers.end() && !is_logged) {
      return {known->second, name == "experiment_id" ? "experiment" : name};
    }
    if (name.starts_with('_')) return {ColumnRole::kUnused, name};
    return by_content(name, cells,
                      is_logged || name.find('/') != std::string::npos);
  }

 private:
  /// `test_size` and `eval_steps` are named as scores are, and `precision` may
  /// be 16. So a column is an outcome only if its values also look like one.
  TableColumn by_content(const std::string& name, const Cells& cells,
                         bool is_logged) const {
    const auto plain = plain_name(name);
    const bool overridden = rule_.score_of(name) != SplitRule().score_of(name);
    const auto score = rule_.score_of(overridden ? name : plain);
    if (score && (overridden || score->metric == plain_name(options_.metric))) {
      return {ColumnRole::kScore,
              overridden ? name : score->split + '_' + options_.metric};
    }
    // The metric on a split that the user set aside.
    if (const auto usual = SplitRule().score_of(plain);
        overridden && usual && usual->metric == plain_name(options_.metric))
      return {ColumnRole::kMeasure, name};
    const auto last = plain.substr(plain.rfind('/') + 1);
    if (last == "epoch" || last == "step" || last == "global_step" ||
        last.starts_with("best_"))
      return {last.starts_with("best_") ? ColumnRole::kMeasure
                                        : ColumnRole::kProgress,
              name};

    const auto [numeric, has_fractions, distinct] = profile_of(cells);
    if (!numeric)
      return {is_logged ? ColumnRole::kUnused : ColumnRole::kSetting, name};
    const bool scattered = distinct > 4 && 2 * distinct > cells.size();
    const bool is_metric =
        goal_of(plain) && (score || (has_fractions && distinct > 4));
    if (score && (is_logged || is_metric || scattered))
      return {ColumnRole::kScore,
              name == plain || SplitRule().score_of(name) ? name : plain};
    const bool is_outcome =
        is_logged || is_metric || plain == plain_name(options_.metric);
    return {is_outcome ? ColumnRole::kMeasure : ColumnRole::kSetting, name};
  }

  const ImportOptions& options_;
  SplitRule rule_;
  std::vector<std::string> named_;  // By options that take settings.
};

}  // namespace

TableColumns interpret_columns(const std::vector<Row>& rows,
                               const ImportOptions& options) {
  std::map<std::string, Cells> cells;
  std::set<std::string> names;
  for (const Row& row : rows) {
    for (const auto& [heading, cell] :
         row.cells.get_ref<const Json::object_t&>()) {
      const auto [column, is_new] = cells.try_emplace(heading);
      if (is_new) names.insert(plain_name(heading));
      if (!cell.is_null()) column->second.push_back(&cell);
    }
  }
  const auto trackers = tracker_columns(names);
  const ColumnReader reader(options);
  TableColumns columns;
  std::map<std::pair<ColumnRole, std::string>, std::string> headings;
  for (const auto& [heading, filled] : cells) {
    auto column = reader.column(heading, filled, trackers);
    column.groups_thousands = groups_thousands(filled);
    columns.by_heading[heading] = column;
    if (column.role == ColumnRole::kScore) {
      for (const Json* cell : filled) columns.numbers.observe(*cell);
    }
    const auto [first, is_new] =
        headings.try_emplace({column.role, column.name}, heading);
    if (!is_new && (column.role == ColumnRole::kScore ||
                    column.role == ColumnRole::kSetting)) {
      rows[0].place.refuse(
          fmt::format("the columns '{}' and '{}' both give {}; remove one{}",
                      first->second, heading, column.name,
                      column.role == ColumnRole::kScore
                          ? fmt::format(", or add --split {}=none", heading)
                          : ""));
    }
  }
  return columns;
}

}  // namespace ablate::imports
