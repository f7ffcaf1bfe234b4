#include "reports/stats/labels.h"

#include <boost/algorithm/string/case_conv.hpp>

namespace ablate::reports {
namespace {

template <typename Key>
std::string labelled(const std::map<Key, Title>& labels, const Key& key,
                     const std::string& name) {
  const auto found = labels.find(key);
  return found == labels.end() ? name : found->second.text;
}

}  // namespace

std::string axis_title(const Axis& axis) {
  return axis.label ? axis.label->text : axis.name;
}

std::string level_title(const Axis& axis, int level) {
  return labelled(axis.level_labels, level, display(axis.levels[level]));
}

std::string task_title(const Results& results, const std::string& task) {
  return labelled(results.task_labels, task, task);
}

std::string metric_title(const Results& results, const std::string& metric) {
  return labelled(results.metric_labels, metric, metric_title(metric));
}

std::string metric_title(const std::string& metric) {
  if (metric == "f1" || metric == "meteor") return boost::to_upper_copy(metric);
  static const std::map<std::string, std::string> titles = {
      {"bleu", "BLEU"},
      {"chrf", "chrF"},
      {"macro_f1", "macro-F1"},
      {"mcc", "MCC"},
      {"rouge_l", "ROUGE-L"}};
  if (titles.contains(metric)) return titles.at(metric);
  for (const std::string name : {"BLEU", "NIST", "Entropy", "Dist"}) {
    if (metric.size() == name.size() + 2 &&
        metric.starts_with(boost::to_lower_copy(name) + "_")) {
      return name + "-" + metric.back();
    }
  }
  return metric;
}

std::optional<Goal> goal_of(const Results& results, const std::string& metric) {
  if (metric == results.metric)
    return results.maximise ? Goal::kMax : Goal::kMin;
  const auto stated = results.goals.find(metric);
  return stated != results.goals.end() ? stated->second
                                       : ablate::goal_of(metric);
}

}  // namespace ablate::reports
