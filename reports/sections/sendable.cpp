#include "reports/sections/sendable.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/regex.hpp>
#include <filesystem>
#include <set>

#include "reports/render/latex.h"
#include "reports/sections/redactor.h"

namespace ablate::reports {
namespace {

bool is_one_of(std::string_view name,
               std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// Levels are stored as written, so those of a ${VARIABLE} hold no value.
Axis sendable_axis(const Redactor& redactor, const Axis& axis) {
  Axis sent{axis.name, {}, axis.role};
  sent.stored = axis.stored_levels();
  // The user wrote labels for readers, so they stay as they are.
  sent.label = axis.label;
  sent.level_labels = axis.level_labels;
  const bool secret = is_secret_name(axis.name);
  std::map<Json, int> uses;
  for (const Json& level : axis.levels) {
    const bool hidden = secret && !level.is_boolean() && !level.is_null();
    ++uses[sent.levels.emplace_back(hidden ? Json(kHidden)
                                           : redactor.value(level))];
  }
  // Levels that now read alike are told apart by their place in the list.
  for (size_t place = 0; Json& level : sent.levels) {
    ++place;
    if (uses[level] > 1) level = fmt::format("{} #{}", display(level), place);
  }
  return sent;
}

/// Numbers, versions, and what Ablate itself records. Any other text is absent.
std::optional<std::string> sendable_fact(const Redactor& redactor,
                                         const std::string& name,
                                         const std::string& value) {
  static const boost::regex number(R"(true|false|-?[\d.]+( to -?[\d.]+)?)");
  static const boost::regex version_name(kVersionName, boost::regex::icase);
  static const boost::regex version(kVersionValue, boost::regex::icase);
  static const boost::regex plain(R"([\w.+ ,:"{}-]{1,200})");
  if (is_secret_name(name)) return std::nullopt;
  const bool known =
      is_one_of(name, {"ablate", "host", "device", "gpu", "tokenization"}) ||
      boost::regex_search(name, version_name);
  if ((known && boost::regex_match(value, plain)) ||
      boost::regex_match(value, number) || boost::regex_match(value, version)) {
    return redactor.name(value);
  }
  return std::nullopt;
}

/// The study file's keys, numbers and booleans, and a few harmless texts.
Json sendable_document(const Redactor& redactor, const Json& value,
                       const std::string& key, bool keep_text) {
  if (is_one_of(key, {"command", "evaluate", "on_end"}) || is_secret_name(key))
    return kHidden;
  if (value.is_string())
    return keep_text || key == "model" ? redactor.value(value) : Json(kHidden);
  if (!value.is_structured()) return value;
  Json sent = value.is_array() ? Json::array() : Json::object();
  for (const auto& [name, child] : value.items()) {
    if (value.is_array()) {
      sent.push_back(sendable_document(redactor, child, key, keep_text));
    } else {
      sent[redactor.name(name)] =
          sendable_document(redactor, child, name, keep_text);
    }
  }
  return sent;
}

std::string sendable_source(const Redactor& redactor, const Json& document,
                            const Results& sent) {
  if (!document.is_object()) return "";
  Json source = Json::object();
  for (const auto& [key, value] : document.items()) {
    source[key] = sendable_document(
        redactor, value, key,
        is_one_of(key, {"name", "runner", "metric", "goal", "tune", "by",
                        "ignore", "baselines", "collect", "splits", "timeout",
                        "when", "exclude"}));
  }
  if (sent.design.imported && source.contains("axes"))
    source["axes"] = document["axes"];
  for (const Axis& axis : sent.axes) {
    if (source.contains("axes") && source["axes"].contains(axis.name) &&
        source["axes"][axis.name].is_array()) {
      source["axes"][axis.name] = axis.levels;
    }
  }
  std::string lines;
  for (const auto& [key, value] : source.items())
    lines += key + ": " + to_text(value) + "\n";
  return lines;
}

Provenance sendable_provenance(const Redactor& redactor,
                               const Provenance& provenance,
                               const Results& results) {
  Provenance sent{
      .file = redactor.name(std::filesystem::path(provenance.file).filename()),
      .source = sendable_source(redactor, provenance.document, results),
      .files = provenance.files,
      .file_count = provenance.file_count,
      .versions = provenance.versions};
  for (const Fact& fact : provenance.facts) {
    Fact& own =
        sent.facts.emplace_back(redactor.name(fact.name), fact.distinct);
    for (const auto& [value, jobs] : fact.values) {
      if (const auto text = sendable_fact(redactor, fact.name, value))
        own.values.emplace_back(*text, jobs);
    }
  }
  for (HashedFile& file : sent.files) file.path = redactor.path(file.path);
  for (ReportedVersion& version : sent.versions) {
    version.value =
        sendable_fact(redactor, version.name, version.value).value_or(kHidden);
    version.name = redactor.name(version.name);
  }
  return sent;
}

void redact_curves(const Redactor& redactor, const Results& results,
                   const Results& sent, std::vector<CurveChart>& charts) {
  for (CurveChart& chart : charts) {
    for (std::string* name : {&chart.metric, &chart.title, &chart.task})
      *name = redactor.name(*name);
    chart.within = describe(sent, chart.within_levels);
    const auto axis = std::ranges::find(results.axes, chart.axis, &Axis::name);
    if (axis == results.axes.end()) continue;
    const Axis& shown = sent.axes[axis - results.axes.begin()];
    for (size_t level = 0; level < chart.curves.size(); ++level)
      chart.curves[level].label = display(shown.levels[level]);
  }
}

void redact_example(const Redactor& redactor, ChangedExample& example) {
  example.task = redactor.name(example.task);
  example.example = redactor.name(example.example);
  for (ExampleText* own : {&example.level.text, &example.baseline.text}) {
    for (std::string* text : {&own->input, &own->output, &own->gold})
      *text = redactor.text(*text);
  }
}

}  // namespace

std::string sendable_error(const Redactor& redactor, const std::string& state,
                           const std::string& error) {
  if (error.empty()) return "";
  if (is_one_of(state, {"diverged", "discarded", "pruned"}))
    return redactor.text(error);
  static const boost::regex own_words(
      R"(\A(?:exit status \d+|signal \d+|something killed it)"
      R"(|cannot start|a result is missing|the kernel killed it for lack of memory)"
      R"(|it ended without a validation or test score)"
      R"(|it ran past its timeout of [\d dhms]*[dhms])"
      R"(|it used more than the [\d.]+ \w+ of resources\.memory)"
      R"(|it failed before it was imported|it was stopped before it finished)"
      R"(|its event file (?:ends in the middle of a|has a damaged) record)"
      R"(|its worker died|the study stopped early))");
  boost::smatch found;
  return boost::regex_search(error, found, own_words) ? found.str() : "";
}

Results sendable_results(const Redactor& redactor, Results results) {
  const auto redact = [&](std::string& text) { text = redactor.text(text); };
  for (Axis& axis : results.axes) axis = sendable_axis(redactor, axis);
  std::map<std::string, std::string> reasons;  // Many cells have the same.
  for (Exclusion& exclusion : results.excluded) {
    const auto [entry, is_new] = reasons.try_emplace(exclusion.reason);
    if (is_new) entry->second = redactor.text(exclusion.reason);
    exclusion.reason = entry->second;
  }
  std::ranges::for_each(results.notes, redact);
  std::ranges::for_each(results.accepted, redact, &Remark::text);
  for (Remark& warning : results.warnings) {
    // What follows a colon or a quotation mark may be the program's own output.
    warning.text.resize(
        std::min(warning.text.size(), warning.text.find_first_of(":'\"")));
    redact(warning.text);
  }
  std::map<std::string, std::string> tasks;
  std::set<std::string> taken;
  for (Run& run : results.runs) {
    run.error = sendable_error(redactor, run.state, run.error);
    std::ranges::for_each(run.notes, redact);
    for (TaskScore& task : run.tasks) {
      const auto [entry, is_new] = tasks.try_emplace(task.task);
      if (is_new) {
        entry->second = redactor.name(task.task);
        while (!taken.insert(entry->second).second)
          entry->second += fmt::format(" #{}", tasks.size());
      }
      task.task = entry->second;
    }
  }
  for (const auto& [task, sent] : tasks) {
    if (auto label = results.task_labels.extract(task))
      results.task_labels[sent] = std::move(label.mapped());
  }
  return results;
}

void redact_changes(const Redactor& redactor, Changes& changes) {
  for (auto* examples : {&changes.fixed, &changes.broken}) {
    for (ChangedExample& example : *examples) redact_example(redactor, example);
  }
}

void redact_scores(const Redactor& redactor, CellScores& scores) {
  std::map<std::string, std::string> metrics;
  for (auto& [levels, means] : scores.means) {
    std::map<std::string, double> renamed;
    for (const auto& [metric, mean] : means) {
      const auto [entry, is_new] = metrics.try_emplace(metric);
      if (is_new) entry->second = redactor.name(metric);
      renamed[entry->second] = mean;
    }
    means = std::move(renamed);
  }
}

Json sendable_settings(const Redactor& redactor, const Json& settings) {
  return sendable_document(redactor, settings, "", false);
}

void use_latex_labels(Results& results) {
  const auto use = [](Title& title) {
    if (!title.latex.empty()) title.text = raw_latex(title.latex);
  };
  for (Axis& axis : results.axes) {
    if (axis.label) use(*axis.label);
    for (auto& [level, title] : axis.level_labels) use(title);
  }
  for (auto* labels : {&results.task_labels, &results.metric_labels}) {
    for (auto& [name, title] : *labels) use(title);
  }
}

std::pair<Report, Details> sendable(const Report& report, Details details,
                                    Markup markup) {
  const Redactor redactor(
      std::filesystem::path(report.provenance.file).parent_path(),
      report.provenance.variables);
  Results results = sendable_results(redactor, report.results());
  if (markup == Markup::kLatex) use_latex_labels(results);
  // The analysis quotes errors and levels, so it is made again.
  Report sent{.analysis = analyse(std::move(results), &report.analysis)};
  sent.analysis.margin_dropped = report.analysis.margin_dropped;
  sent.budget_of_time = report.budget_of_time;
  sent.queries = report.queries;
  sent.provenance =
      sendable_provenance(redactor, report.provenance, sent.results());
  redact_curves(redactor, report.results(), sent.results(), details.curves);
  for (Changes& changes : details.changes) redact_changes(redactor, changes);
  redact_scores(redactor, details.scores);
  return {std::move(sent), std::move(details)};
}

}  // namespace ablate::reports
