#pragma once

// What every source gives: runs as their tracker recorded them.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/json.h"

namespace ablate::imports {

struct SourcePoint {
  std::int64_t step = 0;
  double value = 0;
  double time = 0;  // In any unit; it only gives the order of logging.
};

enum class SourceStatus { kFinished, kFailed, kKilled, kRunning };

struct SourceRun {
  std::string id;      // The tracker's; empty in a plain table.
  std::string name;    // The tracker's name for it, if it has one.
  std::string place;   // For messages, such as "runs.csv:7".
  std::string parent;  // The id of the run in which it is nested.
  SourceStatus status = SourceStatus::kFinished;
  /// In seconds since 1970; 0 if unknown.
  double started = 0;
  double seconds = 0;

  Json settings = Json::object();  // Flat, with the seed among them.
  Json facts = Json::object();
  Json tags = Json::object();
  /// By the name that was logged. A table has one value of each, and no curves.
  std::map<std::string, std::vector<SourcePoint>> logged;
  bool has_curves = true;
  std::string warning;
};

struct Source {
  std::string address;  // An absolute path, or a URL without credentials.
  std::vector<SourceRun> runs;
};

/// What MLflow, W&B and people call a run's state.
std::optional<SourceStatus> status_of_word(std::string_view word);

}  // namespace ablate::imports
