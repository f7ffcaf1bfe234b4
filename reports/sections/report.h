#pragma once

#include <functional>
#include <map>

#include "reports/stats/changes.h"
#include "reports/stats/curves.h"
#include "reports/stats/ratings.h"
#include "reports/stats/versions.h"

namespace ablate::reports {

/// What the accepted attempts recorded under one name, such as `git_commit`.
struct Fact {
  std::string name;
  size_t distinct = 0;
  /// The commonest values with their numbers of jobs; for numbers, the range.
  std::vector<std::pair<std::string, size_t>> values;
};

struct HashedFile {
  std::string path;
  std::string sha256;
  size_t runs = 0;
  bool uneven = false;  // Compared runs read different content at this path.
};

struct Provenance {
  std::string file;
  std::string source;
  std::vector<Fact> facts;
  std::vector<HashedFile> files;  // The uneven ones first; perhaps not all.
  size_t file_count = 0;
  std::vector<ReportedVersion> versions;  // Of the names that have several.

  // These two serve only to make the report fit to send.
  Json document;  // The source, parsed.
  /// HOME, credentials, and the variables that the source names.
  std::map<std::string, std::string> variables;
};

/// For each table, a query on the public views that gives what it rests on.
struct Queries {
  std::string contrasts;
  std::string cells;
  std::string failures;
  std::string tasks;
  std::string attempts;
};

struct Report {
  Analysis analysis;
  Provenance provenance;
  Queries queries;
  bool budget_of_time = false;  // Advice then names a time, and not runs.

  const Results& results() const { return *analysis.results; }
};

/// How one cell's runs classified one task's examples.
struct Confusions {
  const Cell* cell = nullptr;
  std::string task;
  /// Examples in a run, on average, by their gold and their predicted class.
  std::map<std::pair<std::string, std::string>, double> examples;
  std::string sql;
};

/// Each cell's mean over its seeds, for every metric that it has.
struct CellScores {
  std::map<Levels, std::map<std::string, double>> means;
  std::string sql;
  std::vector<Confusions> confusions;  // Of the best few cells, best first.
};

/// The scores on one criterion for outputs of a run that the study no longer
/// has, or has with other outputs.
struct EarlierRatings {
  Levels levels;
  std::int64_t seed = 0;
  int version = 0;  // In which raters were first shown the run.
  std::string criterion;
  double mean = 0;
  size_t scores = 0;
};

struct Ratings {
  std::vector<std::string> criteria;  // The study's, then any it has dropped.
  std::vector<Rating> given;
  std::string sql;
  std::vector<EarlierRatings> earlier;
};

/// The parts of a report that are costly to fetch.
struct Details {
  std::vector<CurveChart> curves;
  std::vector<Changes> changes;
  CellScores scores;
  Ratings ratings;
};

/// Where a page's links lead. An empty address means no link.
struct Addresses {
  std::function<std::string(const Levels&)> runs = [](const Levels&) {
    return "";
  };
  std::function<std::string(size_t contrast)> examples = [](size_t) {
    return "";
  };
};

}  // namespace ablate::reports
