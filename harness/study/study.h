#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/json.h"
#include "harness/study/replication.h"
#include "harness/study/yaml.h"

namespace ablate {

/// The value of Study::runner for a study with a `command`.
constexpr std::string_view kCommandRunner = "command";

/// PostgreSQL's limit on the name of a view or a column.
constexpr size_t kMaxNameLength = 63;

struct Level {
  Json value;     // What tables show: the setting's value, or the level's name.
  Yaml settings;  // A map of what it sets.
};

/// Holds where each axis named, by position, has one of the levels named.
/// Those are sorted.
using Condition = std::map<size_t, std::vector<int>>;

struct Axis {
  std::string name;
  Place place;
  std::vector<Level> levels;
  std::map<Json, int> positions;  // Of the levels, by value.
  Condition when;                 // The axis exists only where this holds.
};

struct Exclusion {
  Condition where;
  std::string reason;
  Place place;
};

struct Resources {
  std::optional<int> cpus;
  std::optional<int> gpus;
  std::int64_t memory = 0;      // Bytes; 0 means no limit.
  std::int64_t gpu_memory = 0;  // Bytes of each GPU; 0 if not stated.
};

struct SlurmOptions {
  std::string partition;
  std::string account;
  std::int64_t minutes = 0;  // 0 leaves the partition's default.
  std::string gpus;          // As in --gres=gpu:<this>.
  std::vector<std::string> options;
};

/// The command that scores what a study's `command` trained.
struct Evaluation {
  std::vector<Yaml> command;
  std::vector<Yaml> inputs;  // Beyond those of the study.
  /// Dotted paths of the settings that the training is not told.
  std::set<std::string> own_settings;
};

struct Study {
  std::string name;
  std::filesystem::path file;  // Absolute.
  std::string source;
  Yaml document;  // After overrides, for the places of later errors.

  std::string runner;
  std::vector<Yaml> command;  // Text, or maps with a condition.
  std::optional<std::vector<Yaml>> inputs;
  std::vector<Yaml> outputs;  // Paths that each run starts without.
  std::vector<Yaml> shared;   // Paths that all runs use in place.
  bool isolate = true;        // Jobs run in a copy of the folder, and observed.
  Json collect;  // {from, splits}; null if it writes events itself.

  std::optional<Evaluation> evaluation;
  std::vector<std::string> on_end;  // A command; empty if there is none.

  std::string metric;
  bool minimise = false;
  std::optional<double> margin;

  std::vector<std::int64_t> seeds = {1};  // Unless each run has its own.
  Replication replication;
  Yaml settings;
  std::vector<Axis> axes;
  std::set<std::string> axis_settings;  // Each dotted path that a level sets.
  std::vector<Exclusion> exclusions;
  std::vector<std::string> tune;
  std::vector<std::string> by;
  bool prune = false;

  Json labels;    // See read_labels().
  Json criteria;  // [{name, question}]: what raters are asked.

  Resources resources;
  double timeout = 0;  // Seconds for one attempt; 0 means no limit.
  int retries = 5;
  SlurmOptions slurm;

  std::vector<std::string> notes;

  std::filesystem::path folder() const { return file.parent_path(); }

  /// Relative to the study's folder, if it lies there.
  std::string display_path(const std::filesystem::path& path) const;
};

/// Reads a YAML file within the limits of a study file, and checks no key.
Yaml read_study_document(const std::filesystem::path& file);

/// Reads and checks a study file. `overrides` are the `--set` arguments. Throws
/// InputError with the file, line, cause and likely fix.
Study load_study(const std::filesystem::path& file,
                 const std::vector<std::string>& overrides = {});

}  // namespace ablate
