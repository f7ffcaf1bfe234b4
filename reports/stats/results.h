#pragma once

// What a study's runs came to: the input of every statistic.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/json.h"
#include "schema/counts.h"
#include "schema/goal.h"
#include "schema/states.h"

namespace ablate::reports {

using Number = std::optional<double>;

/// For each axis of the study, the place of a level in Axis::levels.
using Levels = std::vector<int>;

/// The level of an axis that does not apply, or that is left open.
constexpr int kNoLevel = -1;

enum class Role { kCompared, kTuned, kBy };

/// What the study's `labels` have for a name; see labels.h.
struct Title {
  std::string text;
  std::string latex;  // Empty unless LaTeX is to have something else.
};

struct Axis {
  std::string name;
  std::vector<Json> levels;  // The first is the baseline.
  Role role = Role::kCompared;
  std::vector<Json> stored;  // If `levels` are redacted, what they were.

  const std::vector<Json>& stored_levels() const {
    return stored.empty() ? levels : stored;
  }
  std::optional<Title> label;
  std::map<int, Title> level_labels;
};

/// Runs that were scored on the same examples share one of these.
struct ExampleSet {
  std::string task;
  std::vector<std::string> ids;
  /// Examples that are not independent are resampled together. For each id,
  /// the number of its cluster, counted from 0; empty if each stands alone.
  std::vector<std::uint32_t> clusters;
  size_t cluster_count = 0;

  /// How many independent things there are to draw from.
  size_t units() const { return clusters.empty() ? ids.size() : cluster_count; }
};

/// What one example adds to one of the sums of a metric over classes.
struct ClassTerm {
  std::uint32_t example = 0;
  std::uint32_t sum = 0;
  float value = 0;
};

/// Each example's part in a CountedMetric.
struct ScoredExamples {
  std::int64_t job = 0;
  std::shared_ptr<const ExampleSet> set;
  std::vector<std::vector<float>> terms;  // Each in the order of the set's ids.
  const CountedMetric* metric = nullptr;

  // An example has counts for few of the classes, so a metric over classes
  // lists only those. Its one entry in `terms` is each example's mistakes.
  std::vector<ClassTerm> class_terms;
  size_t class_sums = 0;
};

struct TaskScore {
  std::string task;
  double score = 0;
  std::shared_ptr<const ScoredExamples> examples;  // Null without counts.
  std::int64_t job = 0;
};

/// A count with which a runner marks an example that went wrong.
struct Flag {
  const char* name;
  const char* title;
  const char* happened;  // Follows a number of examples.
};

constexpr Flag kFlags[] = {
    {"truncated", "Truncated", "had their text truncated"},
    {"unfinished", "Unfinished", "had an unfinished answer"},
    {"unparseable", "Unparseable", "had an unparseable answer"},
    {"unparseable_entities", "Unparseable entities",
     "had unparseable entities"},
};

/// Of the examples whose runner uses kFlags, how many have each one set.
struct Flagged {
  std::uint32_t examples = 0;
  std::array<std::uint32_t, std::size(kFlags)> set{};

  void add(const Flagged& other) {
    examples += other.examples;
    for (size_t i = 0; i < set.size(); ++i) set[i] += other.set[i];
  }

  Number share(size_t flag) const {
    return examples > 0 ? 1.0 * set[flag] / examples : Number();
  }
};

struct Run {
  std::int64_t id = 0;
  std::int64_t seed = 0;
  // What every comparison reads lies together. analyse() gives equal numbers
  // to runs of the same jobs, and to runs scored on the same examples.
  std::uint32_t same_jobs = 0;
  std::uint32_t same_examples = 0;
  std::uint32_t same_tasks = 0;
  std::uint64_t same_results = 0;  // A hash of its scores and counts.
  bool shares_jobs = false;        // Another run has the same ones.
  Number score;                    // On Results::split.

  Levels levels;
  std::string state = "succeeded";
  std::string error;               // If it is discarded, the user's reason.
  std::string cause;               // The error without its numbers and ids.
  bool selected = true;            // Its `tune` values won on validation.
  std::vector<std::int64_t> jobs;  // Sorted.

  // Like `score`, of the primary metric, finite, and present only if the run
  // succeeded.
  Number validation;
  std::vector<TaskScore> tasks;  // What `score` is the mean of.
  /// Equal for runs whose `validation` is the mean over the same tasks.
  std::uint32_t validation_tasks = 0;

  Number seconds;
  Number peak_memory;
  Number trainable_parameters;

  /// For a metric that is per token: equal if the texts were cut alike.
  size_t tokenization = 0;
  Flagged flagged;                          // On Results::split.
  bool emulated = false;                    // Some job's 16-bit arithmetic was.
  std::uint32_t truncated_in_training = 0;  // Prompts.

  std::vector<std::string> notes;  // What the user attached to it.
};

struct Exclusion {
  Levels levels;
  std::string reason;
};

/// Something that is true of several runs.
struct Remark {
  std::string text;
  size_t runs = 0;
};

/// What was seen in runs that were made elsewhere.
struct Imported {
  /// For an axis, the settings that change with it.
  std::map<std::string, std::vector<std::string>> confounded;
  /// For an axis and one of those settings, a number for each level. Levels
  /// with one number have the same values of the setting.
  std::map<std::string, std::map<std::string, std::vector<size_t>>>
      level_groups;
  std::vector<std::string> uncompared;  // The other settings that vary.
  size_t unseeded = 0;                  // Runs.
};

/// How a study's cells and seeds were chosen.
struct Design {
  enum class Kind {
    kSeeds,    // Every cell with each of Results::seeds.
    kRepeats,  // Every cell equally often, each run with a seed of its own.
    kBudget,   // A balanced choice of cells, each run with a seed of its own.
  };
  Kind kind = Kind::kSeeds;

  /// Under a budget, every cell of the grid that is not excluded, run or not.
  std::vector<Levels> cells;

  /// How many runs the study had each time that it had results and was then
  /// given more: the looks before this one, oldest first.
  std::vector<size_t> earlier_looks;

  /// Set if Ablate did not choose the runs. `kind` is then the design whose
  /// analysis suits them, and cells may have any number of runs.
  std::optional<Imported> imported;

  /// The study file's key for it.
  const char* name() const {
    if (imported) return "imported";
    constexpr const char* kNames[] = {"seeds", "repeats", "budget"};
    return kNames[static_cast<size_t>(kind)];
  }
  /// Whether runs are compared seed by seed.
  bool matched() const { return kind == Kind::kSeeds; }
  /// Which look at a growing study this is, counted from 1. A list of seeds is
  /// taken to be fixed beforehand.
  size_t look() const { return matched() ? 1 : earlier_looks.size() + 1; }
};

struct Results {
  std::string study;
  std::string metric;
  std::string split = "test";  // "validation" if the study has no test scores.
  bool maximise = true;
  /// Set by analyse(): the metric is a share, and the scores are out of 1.
  bool out_of_one = false;
  Number margin;
  Design design;
  std::vector<std::int64_t> seeds;
  std::vector<Axis> axes;
  std::vector<Exclusion> excluded;
  std::vector<std::string> notes;
  std::vector<Run> runs;

  std::map<std::string, Title> task_labels;
  std::map<std::string, Title> metric_labels;
  std::map<std::string, Goal> goals;  // Of the metrics whose labels state one.

  /// Sentences on why some candidates were not pruned.
  std::vector<std::string> pruning_obstacles;

  // Time taken so far, with each shared job counted once.
  double seconds = 0;
  double scoring_seconds = 0;

  // These are the results of the study's `version`, of `versions` in all.
  int version = 1;
  int versions = 1;
  /// Changes of inputs that the user accepted, such as "train.py changed".
  std::vector<Remark> accepted;
  std::vector<Remark> warnings;  // Of the attempts whose results count.

  /// What the bootstrap draws: "example", or "dialogue" for all its replies.
  std::string resampled = "example";
};

}  // namespace ablate::reports
