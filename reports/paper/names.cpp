#include "reports/paper/names.h"

#include <filesystem>

#include "reports/paper/request.h"
#include "reports/render/numbers.h"

namespace ablate::reports {

Names::Names(const Report& report, Markup markup)
    : redactor_(std::filesystem::path(report.provenance.file).parent_path(),
                report.provenance.variables) {
  sent_.axes = report.results().axes;
  sent_ = sendable_results(redactor_, std::move(sent_));
  sent_.task_labels = report.results().task_labels;
  sent_.metric_labels = report.results().metric_labels;
  if (markup == Markup::kLatex) use_latex_labels(sent_);
}

std::string Names::axis(size_t axis) const {
  return axis_title(sent_.axes[axis]);
}

std::string Names::level(size_t axis, int level) const {
  return level == kNoLevel ? kNoValue : level_title(sent_.axes[axis], level);
}

std::string Names::level_alone(size_t axis, int level) const {
  if (level == kNoLevel) return "no " + this->axis(axis);
  const std::string title = this->level(axis, level);
  const Axis& own = sent_.axes[axis];
  const bool speaks_for_itself =
      (own.level_labels.contains(level) || own.levels[level].is_string()) &&
      title.find_first_not_of("0123456789.") != std::string::npos;
  return speaks_for_itself ? title : this->axis(axis) + " = " + title;
}

std::string Names::levels(const Levels& levels) const {
  std::string text;
  for (size_t place = 0; place < levels.size(); ++place) {
    if (levels[place] == kNoLevel) continue;
    text += (text.empty() ? "" : ", ") + level_alone(place, levels[place]);
  }
  return text;
}

std::string Names::task(const std::string& task) const {
  if (sent_.task_labels.contains(task)) return task_title(sent_, task);
  return task == kMeanTask ? "Mean" : redactor_.name(task);
}

std::string Names::metric(const std::string& metric) const {
  return metric_title(sent_, sent_.metric_labels.contains(metric)
                                 ? metric
                                 : redactor_.name(metric));
}

}  // namespace ablate::reports
