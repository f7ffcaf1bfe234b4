#include "reports/render/curve_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace ablate::reports {
namespace {

double six_digits(double value) {
  return std::strtod(fmt::format("{:.6g}", value).c_str(), nullptr);
}

}  // namespace

Json curve_json(const Curve& curve, size_t series) {
  Json object{{"label", curve.label},
              {"series", series},
              {"runs", curve.runs},
              {"failed_runs", curve.failed_runs},
              {"non_finite_steps", curve.non_finite_steps}};
  const auto add = [&](const char* name, auto measure) {
    Json::array_t values;
    values.reserve(curve.points.size());
    for (const CurvePoint& point : curve.points)
      values.emplace_back(point.*measure);
    object[name] = std::move(values);
  };
  add("step", &CurvePoint::step);
  add("mean", &CurvePoint::mean);
  add("seed_low", &CurvePoint::seed_low);
  add("seed_high", &CurvePoint::seed_high);
  add("lowest", &CurvePoint::lowest);
  add("lowest_run", &CurvePoint::lowest_run);
  add("lowest_step", &CurvePoint::lowest_step);
  add("highest", &CurvePoint::highest);
  add("highest_run", &CurvePoint::highest_run);
  add("highest_step", &CurvePoint::highest_step);
  add("merged", &CurvePoint::merged);
  add("runs_going", &CurvePoint::runs);
  add("seconds", &CurvePoint::seconds);
  return object;
}

Json compact_curve_json(const Curve& curve, size_t series) {
  Curve rounded = curve;
  for (CurvePoint& point : rounded.points) {
    point.seconds = six_digits(point.seconds);
    if (point.lowest == point.highest) continue;
    for (double* mean : {&point.mean, &point.seed_low, &point.seed_high})
      *mean = six_digits(*mean);
  }
  Json object = curve_json(rounded, series);
  for (const char* name : {"seed_low", "seed_high", "lowest", "highest"}) {
    if (object[name] == object["mean"]) object.erase(name);
  }
  for (const char* name : {"lowest_step", "highest_step"}) {
    if (object[name] == object["step"]) object.erase(name);
  }
  for (const char* name :
       {"lowest_run", "highest_run", "merged", "runs_going"}) {
    Json& values = object[name];
    if (!values.empty() &&
        std::ranges::count(values, values[0]) == std::ssize(values))
      values = Json(values[0]);
  }
  return object;
}

}  // namespace ablate::reports
