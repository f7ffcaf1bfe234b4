#include "harness/scheduler/missing_score.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>
#include <span>

#include "common/text.h"
#include "harness/ingest/collect/job_output.h"
#include "harness/ingest/formats/split_rule.h"
#include "harness/ingest/formats/tensorboard_file.h"
#include "harness/ingest/formats/trainer_files.h"

namespace ablate {
namespace {

/// The value of `collect` that gets what this file holds.
std::string_view collector_for(const OutputFile& file) {
  if (is_tensorboard_file(file.path)) return "tensorboard";
  if (is_trainer_state(file.path)) return "trainer";
  const bool is_store =
      file.path.filename() == "mlflow.db" ||
      ('/' + file.label).find("/mlruns/") != std::string::npos;
  return is_store ? "mlflow" : "";
}

/// The line that makes a score of one of these names.
std::string advice_on_names(std::vector<std::string> names,
                            const SplitRule& rule, const std::string& metric) {
  std::erase_if(names, is_timing);
  // Scores first, since the list may be cut short.
  const auto curves = std::ranges::stable_partition(
      names, [&](const auto& name) { return rule.score_of(name).has_value(); });
  std::set<std::string> scores;
  for (const auto& name : std::span(names.begin(), curves.begin()))
    scores.insert(rule.score_of(name)->metric);
  const auto logged = "it logged " + first_names(names);
  for (const auto& name : curves) {
    const auto at = name.find(metric);
    if (at == std::string::npos ||
        lower_cased(name).find("train") != std::string::npos) {
      continue;
    }
    auto pattern = name;
    if (name != metric) pattern.replace(at, metric.size(), "*");
    return fmt::format(
        "{}. If {} is its test score, add 'splits: {{{}: test}}' to the study",
        logged, name, to_text(pattern));
  }
  if (scores.empty()) {
    return fmt::format(
        "{0}, and none is named as a score is, like val_{1} or test/{1}. Name "
        "one "
        "as in 'splits: {{NAME: test {1}}}'",
        logged, metric);
  }
  const auto like = std::ranges::find_if(scores, [&](const auto& score) {
    const auto one = lower_cased(score);
    const auto other = lower_cased(metric);
    return one.find(other) != std::string::npos || other.starts_with(one);
  });
  return fmt::format("{}. Choose one of its scores, as in 'metric: {}'", logged,
                     like != scores.end() ? *like : *scores.begin());
}

std::string why_nothing_was_collected(std::string_view collector) {
  if (collector == "mlflow") {
    return "no metric reached the address in MLFLOW_TRACKING_URI. Have it log "
           "to MLflow, as transformers does with --report_to=mlflow, and set "
           "no address of its own";
  }
  return fmt::format(
      "it left no {} in ${{ABLATE_DIR}} or the project. Have it write there, "
      "as transformers does with {}",
      collector == "trainer" ? "trainer_state.json with a log"
                             : "TensorBoard scalars",
      collector == "trainer" ? "--save_strategy=epoch"
                             : "--report_to=tensorboard");
}

std::string advice_on_files(const AttemptFolder& folder,
                            std::string_view collector) {
  auto files = output_files(folder);
  std::ranges::sort(files, {}, &OutputFile::label);
  std::vector<std::string> labels;
  for (const auto& file : files) {
    const auto fitting = collector_for(file);
    if (!fitting.empty() && fitting != collector) {
      return fmt::format("it left {}, so {} 'collect: {}' {} the study",
                         file.label, collector.empty() ? "add" : "write",
                         fitting, collector.empty() ? "to" : "in");
    }
    labels.push_back(file.label);
  }
  if (!collector.empty()) return why_nothing_was_collected(collector);
  return fmt::format(
      "it left {}. If it can log to MLflow, add 'collect: mlflow' to the "
      "study; otherwise have it append a score to $ABLATE_EVENTS",
      labels.empty() ? "no files" : first_names(labels));
}

/// The entries of `splits` that do nothing, or not what they were meant to.
std::vector<std::string> remarks_on_splits(
    const SplitRule& rule, const std::vector<std::string>& names,
    const std::string& metric) {
  std::vector<std::string> remarks;
  if (const auto idle = rule.unmatched(names); !idle.empty()) {
    remarks.push_back(
        fmt::format("'splits' has {}, which matches nothing that it logged: {}",
                    first_names(idle), first_names(names)));
  }
  if (const auto alias = rule.likely_alias(names)) {
    const auto score = *rule.score_of(*alias);
    remarks.push_back(fmt::format(
        "it has no {0} {1}, since {2} is the {0} score of another metric, {3}; "
        "if they are one metric, write 'splits: {{{4}: {0} {1}}}'",
        score.split, metric, *alias, score.metric, to_text(*alias)));
  }
  return remarks;
}

}  // namespace

void warn_of_names(Database& database, const Assignment& assignment,
                   const std::vector<std::string>& logged, Outcome& outcome) {
  if (outcome.state != "succeeded" || logged.empty()) return;
  // With `evaluate`, either command may log a name, so the second speaks for
  // both.
  const auto found = database.rows(R"sql(
      SELECT s.metric, ARRAY(
        SELECT DISTINCT p.metric FROM run_job own JOIN job j ON j.id = own.job_id
        JOIN point p ON p.job_id = j.id
        WHERE own.run_id = r.id AND (j.id <> $1 OR j.attempt > 1)) AS earlier
      FROM run_job rj JOIN run r ON r.id = rj.run_id JOIN study s ON s.id = r.study_id
      WHERE rj.job_id = $1 AND r.current AND NOT r.superseded AND NOT EXISTS (
        SELECT FROM run_job other JOIN job o ON o.id = other.job_id
        WHERE other.run_id = r.id AND o.id <> $1 AND o.kind = 'evaluate')
      ORDER BY s.id LIMIT 1)sql",
                                   pqxx::params{assignment.attempt.id.job});
  if (found.empty()) return;
  auto names = found[0]["earlier"].get<std::set<std::string>>();
  names.insert(logged.begin(), logged.end());
  const auto metric = found[0]["metric"].get<std::string>();
  const SplitRule rule(
      assignment.launch.collect["splits"].get<SplitRule::Overrides>(), metric);
  for (const auto& remark : remarks_on_splits(
           rule, std::vector<std::string>(names.begin(), names.end()), metric))
    outcome.warn(as_valid_text(remark));
}

void fail_without_score(Database& database, const Assignment& assignment,
                        const std::vector<std::string>& logged,
                        Outcome& outcome) {
  const auto& [id, folder, sealed] = assignment.attempt;
  const auto& collect = assignment.launch.collect;
  if (outcome.state != "succeeded" ||
      assignment.launch.runner != kCommandRunner)
    return;
  const auto lacking = database.exec(R"sql(
      SELECT min(s.metric), EXISTS (SELECT FROM score WHERE job_id = $1)
      FROM run_job rj JOIN run r ON r.id = rj.run_id
      JOIN study s ON s.id = r.study_id JOIN job j ON j.id = rj.job_id
      WHERE j.id = $1 AND j.scored
        AND NOT EXISTS (SELECT FROM example WHERE job_id = $1)
      HAVING NOT bool_or(EXISTS (
        SELECT FROM score WHERE job_id = $1 AND metric = s.metric
          AND split IN ('validation', 'test'))
        -- With `evaluate`, either command may give it.
        OR EXISTS (
          SELECT FROM run_job other JOIN job o ON o.id = other.job_id
          WHERE other.run_id = r.id AND o.id <> $1 AND (o.kind = 'evaluate'
            OR EXISTS (SELECT FROM score WHERE job_id = $1) AND EXISTS (
              SELECT FROM score WHERE job_id = o.id AND metric = s.metric
                AND split IN ('validation', 'test'))))))sql",
                                     pqxx::params{id.job});
  if (lacking.empty()) return;
  const auto [metric, has_scores] = lacking[0].as<std::string, bool>();
  if (has_scores && logged.empty()) return;
  const auto advice =
      logged.empty()
          ? advice_on_files(folder,
                            collect.is_null() ? "" : display(collect["from"]))
          : advice_on_names(
                logged,
                SplitRule(collect["splits"].get<SplitRule::Overrides>(),
                          metric),
                metric);
  outcome.state = "failed";
  outcome.error = as_valid_text(
      fmt::format("it ended without a validation or test score for {}; {}",
                  metric, advice));
}

}  // namespace ablate
