#include "reports/sections/report_json.h"

#include "reports/render/curve_json.h"
#include "reports/sections/design.h"
#include "reports/sections/history.h"
#include "reports/sections/ratings.h"
#include "reports/sections/sections.h"
#include "reports/sections/trends.h"

namespace ablate::reports {
namespace {

Json nullable(Number value) { return value ? Json(*value) : Json(); }

template <typename Items, typename Convert>
Json array_of(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json estimate_json(const Estimate& estimate) {
  Json object;
  object["delta"] = nullable(estimate.delta);
  object["low"] = nullable(estimate.low);
  object["high"] = nullable(estimate.high);
  object["pairs"] = estimate.pairs ? Json(*estimate.pairs) : Json();
  object["runs"] = estimate.runs;
  object["inseparable"] = estimate.inseparable;
  return object;
}

Json summary_json(const Summary& summary) {
  Json object;
  object["mean"] = nullable(summary.mean);
  object["sd"] = nullable(summary.sd);
  object["n"] = summary.n;
  return object;
}

Json interaction_json(const Analysis& analysis,
                      const Interaction& interaction) {
  const Axis& axis = analysis.results->axes[interaction.effect.axis];
  const Axis& other = analysis.results->axes[interaction.condition.axis];
  Json object = estimate_json(interaction.estimate);
  object["axis"] = axis.name;
  object["level"] = axis.levels[interaction.effect.level];
  object["baseline"] = axis.levels[0];
  object["other_axis"] = other.name;
  object["other_level"] = other.levels[interaction.condition.level];
  object["other_baseline"] = other.levels[0];
  object["within"] =
      levels_json(*analysis.results, analysis.groups[interaction.group].within);
  object["p_adjusted"] = nullable(interaction.p_adjusted);
  object["holds"] = interaction.holds();
  object["by_level"] = array_of(interaction.by_level, [&](const auto& effect) {
    Json at = estimate_json(effect.second);
    at["other_level"] = other.levels[effect.first];
    return at;
  });
  object["other_by_level"] =
      array_of(interaction.other_by_level, [&](const auto& effect) {
        Json at = estimate_json(effect.second);
        at["level"] = axis.levels[effect.first];
        return at;
      });
  return object;
}

Json trend_json(const Wording& words, const Trend& trend) {
  const Analysis& analysis = words.analysis();
  const Axis& axis = words.results().axes[trend.axis];
  Json object;
  object["axis"] = axis.name;
  object["within"] =
      levels_json(words.results(), analysis.groups[trend.group].within);
  object["tuned"] = axis.role == Role::kTuned;
  object["points"] = array_of(trend.points, [&](const TrendPoint& point) {
    return Json{{"level", axis.levels[point.level]},
                {"mean", nullable(point.mean.delta)},
                {"low", nullable(point.mean.low)},
                {"high", nullable(point.mean.high)},
                {"failed_runs", point.failures.failed}};
  });
  object["steps"] = array_of(trend.steps, [&](const Contrast& step) {
    return contrast_json(analysis, step);
  });
  object["plateau"] =
      trend.plateau ? axis.levels[trend.points[*trend.plateau].level] : Json();
  object["summary"] = trend_sentence(words, trend);
  return object;
}

Json provenance_json(const Provenance& provenance) {
  Json object;
  object["file"] = provenance.file;
  object["source"] = provenance.source;
  object["facts"] = Json::object();
  for (const Fact& fact : provenance.facts) {
    object["facts"][fact.name] = Json::object();
    for (const auto& [value, jobs] : fact.values)
      object["facts"][fact.name][value] = jobs;
  }
  object["files"] = array_of(provenance.files, [](const HashedFile& file) {
    return Json{
        {"path", file.path}, {"sha256", file.sha256}, {"runs", file.runs}};
  });
  return object;
}

Json changed_example_json(const ChangedExample& example) {
  const auto answer = [](const Answer& given) {
    return Json{{"run_id", given.run->id}, {"output", given.text.output}};
  };
  Json object;
  object["task"] = example.task;
  object["example"] = example.example;
  object["improved"] = example.improved;
  object["worsened"] = example.worsened;
  object["matches"] = example.matches;
  object["beyond_chance"] = example.beyond_chance;
  object["input"] = example.level.text.input;
  object["gold"] = example.level.text.gold;
  object["level"] = answer(example.level);
  object["baseline"] = answer(example.baseline);
  return object;
}

}  // namespace

Json levels_json(const Results& results, const Levels& levels) {
  Json object = Json::object();
  for (size_t i = 0; i < levels.size(); ++i) {
    if (levels[i] != kNoLevel)
      object[results.axes[i].name] = results.axes[i].levels[levels[i]];
  }
  return object;
}

Json contrast_json(const Analysis& analysis, const Contrast& contrast) {
  const Results& results = *analysis.results;
  const Axis& axis = results.axes[contrast.axis];
  const Noise& noise = contrast.estimate.noise;
  const auto pair_json = [&](const LeftOut& pair) {
    return Json{{"levels", levels_json(results, pair.levels)},
                {"reason", pair.reason}};
  };
  const auto failure_rate = [](const Failures& failures) {
    if (failures.ended == 0) return Json();
    return Json(static_cast<double>(failures.failed) /
                static_cast<double>(failures.ended));
  };
  Json object = estimate_json(contrast.estimate);
  object["axis"] = axis.name;
  object["level"] = axis.levels[contrast.level];
  object["baseline"] = axis.levels[contrast.baseline];
  object["within"] =
      levels_json(results, analysis.groups[contrast.group].within);
  object["split"] = results.split;
  object["p_adjusted"] = nullable(contrast.p_adjusted);
  object["verdict"] = verdict_name(contrast.verdict);
  object["provisional"] = contrast.provisional;
  object["awaited_runs"] = contrast.omissions.awaited;
  object["identical_results"] = contrast.identical;
  object["same_for_every_seed"] = contrast.is_constant();
  object["pairs_missing"] = contrast.omissions.missing.size();
  object["missing"] = array_of(contrast.omissions.missing, pair_json);
  object["incomplete"] = array_of(contrast.omissions.partial, pair_json);
  object["identical"] = array_of(contrast.omissions.identical, pair_json);
  object["level_failure_rate"] = failure_rate(contrast.level_failures);
  object["baseline_failure_rate"] = failure_rate(contrast.baseline_failures);
  object["seeds"] = noise.seeds;
  object["seed_df"] = nullable(
      noise.seed_variance ? noise.seed_degrees_of_freedom() : Number());
  object["examples"] = noise.example_variance ? Json(noise.examples) : Json();
  object["seed_variance"] = nullable(noise.seed_variance);
  object["example_variance"] = nullable(noise.example_variance);
  object["undoing_seed_sd"] = nullable(contrast.undoing_seed_sd);
  object["tasks"] = Json::object();
  for (size_t i = 0; i < contrast.tasks.size(); ++i) {
    object["tasks"][analysis.tasks[i]] = estimate_json(contrast.tasks[i]);
  }
  return object;
}

Json cell_json(const Analysis& analysis, const Cell& cell) {
  Json object = summary_json(cell.score);
  object["levels"] = levels_json(*analysis.results, cell.levels);
  object["validation_mean"] = nullable(cell.validation.mean);
  object["seconds"] = nullable(cell.seconds);
  object["peak_memory"] = nullable(cell.peak_memory);
  object["trainable_parameters"] = nullable(cell.trainable_parameters);
  object["emulated_16_bit"] = cell.emulated;
  for (size_t flag = 0; flag < std::size(kFlags); ++flag)
    object[kFlags[flag].name] = nullable(cell.flagged.share(flag));
  object["selected"] = cell.selected;
  object["deterministic"] = cell.deterministic;
  object["state"] = cell.state;
  object["cause"] = cell.trouble.empty() ? Json() : Json(cell.trouble);
  object["runs"] = array_of(cell.runs, std::mem_fn(&Run::id));
  object["tasks"] = Json::object();
  for (const std::string& task : analysis.tasks) {
    object["tasks"][task] = summary_json(cell.task_score(task));
  }
  return object;
}

Json curves_json(const std::vector<CurveChart>& charts) {
  return array_of(charts, [](const CurveChart& chart) {
    Json object{{"metric", chart.metric},
                {"axis", chart.axis},
                {"curves", Json::array()}};
    object["within"] = chart.within;
    object["note"] = chart.note;
    for (size_t i = 0; i < chart.curves.size(); ++i) {
      if (!chart.curves[i].empty())
        object["curves"].push_back(curve_json(chart.curves[i], i));
    }
    return object;
  });
}

Json changes_json(const Changes& changes) {
  Json object;
  object["contrast"] = changes.contrast;
  object["compared"] = changes.compared;
  object["total_better"] = changes.total_better;
  object["total_worse"] = changes.total_worse;
  object["by_chance"] = nullable(changes.by_chance);
  object["total_fixed"] = changes.total_fixed;
  object["total_broken"] = changes.total_broken;
  object["fixed"] = array_of(changes.fixed, changed_example_json);
  object["broken"] = array_of(changes.broken, changed_example_json);
  return object;
}

namespace {

Json confusions_json(const Results& results, const Confusions& confusions) {
  return {{"levels", levels_json(results, confusions.cell->levels)},
          {"task", confusions.task},
          {"entries", array_of(confusions.examples,
                               [](const auto& entry) {
                                 return Json{{"gold", entry.first.first},
                                             {"predicted", entry.first.second},
                                             {"examples", entry.second}};
                               })},
          {"sql", confusions.sql}};
}

Json criterion_json(const Results& results, const CriterionSummary& criterion) {
  Json object{{"criterion", criterion.name},
              {"agreement", nullable(criterion.agreement)}};
  for (const auto& [cell, own] : criterion.cells) {
    object["cells"].push_back({{"levels", levels_json(results, cell->levels)},
                               {"mean", own.mean},
                               {"low", nullable(own.low)},
                               {"high", nullable(own.high)},
                               {"examples", own.examples},
                               {"raters", own.raters}});
  }
  return object;
}

Json conflict_json(const VersionConflict& conflict) {
  return {{"fact", conflict.name},
          {"values", array_of(conflict.values, [](const auto& entry) {
             return Json{
                 {"value", entry.first},
                 {"runs", array_of(entry.second, std::mem_fn(&Run::id))}};
           })}};
}

Json design_json(const Analysis& analysis) {
  const Design& design = analysis.results->design;
  Json imported;
  if (design.imported) {
    imported = {{"matched", design.matched()},
                {"confounded", design.imported->confounded},
                {"uncompared", design.imported->uncompared},
                {"runs_without_seed", design.imported->unseeded}};
  }
  return {{"kind", design.name()},
          {"imported", imported},
          {"runs", analysis.results->runs.size()},
          {"cells", cells_in_grid(analysis)},
          {"cells_run", cells_with_runs(analysis)},
          {"look", design.look()},
          {"significance", kSignificance / look_penalty(design.look())}};
}

void add_history(const Results& results, Json& object) {
  const auto remark_json = [](const Remark& remark) {
    return Json{{"text", remark.text}, {"runs", remark.runs}};
  };
  object["version"] = results.version;
  object["versions"] = results.versions;
  if (const auto text = earlier_version_sentence(results); !text.empty())
    object["caveats"].insert(object["caveats"].begin(), text);
  object["accepted"] = array_of(results.accepted, remark_json);
  object["warnings"] = array_of(results.warnings, remark_json);
  object["discarded"] = object["run_notes"] = Json::array();
  for (const Run& run : results.runs) {
    const auto add = [&](const char* list, const char* key,
                         const std::string& text) {
      object[list].push_back({{"run_id", run.id},
                              {"levels", levels_json(results, run.levels)},
                              {"seed", run.seed},
                              {key, text}});
    };
    if (run.state == "discarded") add("discarded", "reason", run.error);
    for (const std::string& note : run.notes) add("run_notes", "text", note);
  }
}

}  // namespace

Json report_json(const Report& report, const Details& details) {
  const Analysis& analysis = report.analysis;
  const Results& results = report.results();
  Json object;
  object["study"] = results.study;
  object["metric"] = results.metric;
  object["split"] = results.split;
  object["goal"] = results.maximise ? "max" : "min";
  object["direction"] = direction(results);
  object["resampled"] = results.resampled;
  object["margin"] = nullable(results.margin);
  object["seeds"] = results.seeds;
  object["design"] = design_json(analysis);
  object["answer"] =
      array_of(findings(analysis).findings, [](const Finding& finding) {
        return Json{{"about", finding.label},
                    {"sentences", array_of(finding.sentences,
                                           std::mem_fn(&Paragraph::text))}};
      });
  object["caveats"] = array_of(caveats(report), std::mem_fn(&Paragraph::text));
  add_history(results, object);
  object["recommended"] = Json::array();
  object["promising"] = Json::array();
  for (const Group& group : analysis.groups) {
    if (group.promising != nullptr)
      object["promising"].push_back(
          levels_json(results, group.promising->levels));
    if (group.recommended == nullptr) continue;
    object["recommended"].push_back(cell_json(analysis, *group.recommended));
  }
  object["contrasts"] = array_of(analysis.contrasts, [&](auto& one) {
    return contrast_json(analysis, one);
  });
  object["interactions"] = array_of(analysis.interactions, [&](auto& one) {
    return interaction_json(analysis, one);
  });
  const Wording words(analysis);
  object["trends"] = array_of(analysis.trends, [&](const Trend& one) {
    return trend_json(words, one);
  });
  object["cells"] = array_of(analysis.cells, [&](const Cell& cell) {
    Json own = cell_json(analysis, cell);
    const auto found = details.scores.means.find(cell.levels);
    own["scores"] = found == details.scores.means.end() ? Json::object()
                                                        : Json(found->second);
    return own;
  });
  object["confusions"] =
      array_of(details.scores.confusions,
               std::bind_front(confusions_json, std::cref(results)));
  object["ratings"] =
      array_of(summarise_ratings(analysis, details.ratings),
               std::bind_front(criterion_json, std::cref(results)));
  object["curves"] = curves_json(details.curves);
  object["examples"] = array_of(details.changes, changes_json);
  object["next"] = next_steps(report);
  object["methods"] = methods_paragraph(analysis);
  object["identical_levels"] = array_of(analysis.identical, [&](auto& same) {
    const Axis& axis = results.axes[same.axis];
    return Json{{"axis", axis.name},
                {"levels", array_of(same.levels, [&](int level) {
                   return axis.levels[level];
                 })}};
  });
  object["version_conflicts"] = array_of(
      version_conflicts(results, report.provenance.versions), conflict_json);
  object["notes"] = results.notes;
  object["provenance"] = provenance_json(report.provenance);
  const Queries& queries = report.queries;
  object["sql"] = {{"contrasts", queries.contrasts},
                   {"cells", queries.cells},
                   {"failures", queries.failures},
                   {"tasks", queries.tasks},
                   {"attempts", queries.attempts}};
  return object;
}

}  // namespace ablate::reports
