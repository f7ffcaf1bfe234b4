#include "reports/stats/ratio_metric.h"

#include <map>

namespace ablate::reports {

const RatioMetric* ratio_metric(std::string_view name) {
  static const std::map<std::string_view, RatioMetric> metrics{
      {"f1", {{{"tp", 2}}, {{"tp", 2}, {"fp", 1}, {"fn", 1}}}},
      {"precision", {{{"tp", 1}}, {{"tp", 1}, {"fp", 1}}}},
      {"recall", {{{"tp", 1}}, {{"tp", 1}, {"fn", 1}}}},
      {"accuracy", {{{"correct", 1}}, {{"total", 1}}}},
      {"perplexity", {{{"nll", 1}}, {{"tokens", 1}}, true}},
  };
  const auto found = metrics.find(name);
  return found == metrics.end() ? nullptr : &found->second;
}

}  // namespace ablate::reports
