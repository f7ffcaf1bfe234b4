#include "harness/imports/sources/request.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "harness/study/study.h"
#include "schema/goal.h"

namespace ablate::imports {

ImportOptions::Names ImportOptions::named_axes() const {
  Names all;
  for (const Names* list : {&axes, &by, &tune}) {
    for (const auto& name : *list) {
      if (std::ranges::count(all, name) == 0) all.push_back(name);
    }
  }
  return all;
}

ImportOptions resolve_options(Json earlier, const Json& given) {
  const std::string earlier_metric = earlier.value("metric", "");
  earlier.update(given);
  auto options = earlier.get<ImportOptions>();
  for (const auto& [pattern, split] : options.splits)
    SplitRule::check_override(pattern, split);
  if (options.metric.empty())
    throw InputError("give the metric to compare by, as in --metric f1");
  // People give the name that they see in their tracker, such as eval/f1.
  if (const auto score = SplitRule(options.splits).score_of(options.metric))
    options.metric = score->metric;
  constexpr size_t kLongest =
      kMaxNameLength - std::string_view("validation_").size();
  if (options.metric.size() > kLongest) {
    throw InputError(
        fmt::format("a metric's name has at most {} bytes", kLongest));
  }
  if (options.metric != earlier_metric) {
    if (!given.contains("margin")) options.margin = nullptr;
    if (!given.contains("goal")) options.goal.clear();
  }
  if (options.goal.empty()) {
    const auto goal = goal_of(options.metric);
    if (!goal) {
      throw InputError(fmt::format(
          "the name '{}' does not say which way is better; add --goal max if "
          "higher is better, or --goal min if lower is",
          options.metric));
    }
    options.goal = goal == Goal::kMin ? "min" : "max";
  }
  for (const auto& name : options.by) {
    if (std::ranges::count(options.tune, name) > 0) {
      throw InputError(fmt::format(
          "'{}' is under both --by and --tune; leave it under one", name));
    }
  }
  return options;
}

}  // namespace ablate::imports
