#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/ingest/formats/logged_value.h"
#include "harness/ingest/formats/split_rule.h"
#include "schema/events.h"

namespace ablate {

/// Turns what one run logged into points and scores. Trainers repeat steps and
/// leave them out in ways that events may not; docs/collecting.md says what
/// becomes of each.
class LoggedMetrics {
 public:
  using Emit = std::function<void(Event)>;

  LoggedMetrics(SplitRule rule, Emit emit)
      : rule_(std::move(rule)), emit_(std::move(emit)) {}

  /// A point of an earlier attempt. These come first, in the order of steps.
  void recall(const std::string& name, std::int64_t step, double value);

  /// In the order of logging. `source` tells apart the writers of one job, such
  /// as its MLflow runs.
  void add(const LoggedValue& logged, std::string_view source = {});

  /// Emits what had to wait for the end: all that has no step of its own.
  void finish();

  /// Every name that was logged, sorted.
  std::vector<std::string> names() const;

  /// Why the scores cannot be trusted.
  const std::optional<std::string>& fault() const { return fault_; }
  /// The same, with a remedy for `import`, which has no study file.
  const std::optional<std::string>& import_fault() const {
    return import_fault_;
  }
  const std::optional<std::string>& warning() const { return warning_; }

 private:
  struct Given {
    LoggedValue logged;
    std::string source;
  };
  struct Series {
    std::map<std::int64_t, double> by_step;
    std::optional<Given> latest;  // Nothing if all its values are recalled.
    std::optional<Given> second;  // Another value for its last step.
    std::vector<Given> stepless;
    bool emits_steps = false;
  };
  struct Curve {
    std::optional<ScoreName> score;
    std::optional<std::int64_t> last_step;
    double last_time = 0;
    std::vector<double> unnumbered;  // Further values at step 0.
  };

  Curve& curve_of(const std::string& name);
  void add_point(Curve& curve, const LoggedValue& logged);
  void add_score(const ScoreName& score, Series& series, Given given);
  void add_repeat(const ScoreName& score, Series& series, const Given& given);
  void finish_score(const ScoreName& score, Series& series);
  void start_emitting_steps(const ScoreName& score, Series& series);
  void emit_score(const ScoreName& score, std::optional<std::int64_t> step,
                  double value) const;
  void conflict(const ScoreName& score, double first, const Given& second);
  /// `text` leads up to the advice to give this name that override.
  void fail(const std::string& text, const std::string& name,
            const std::string& meaning);

  SplitRule rule_;
  Emit emit_;
  std::map<std::string, Curve> curves_;
  std::map<ScoreName, Series> series_;
  std::optional<std::string> fault_;
  std::optional<std::string> import_fault_;
  std::optional<std::string> warning_;
};

}  // namespace ablate
