#include "reports/stats/curve_builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace ablate::reports {
namespace {

// Stretches are laid out as floating-point numbers are: the first 1,024 are one
// step wide, and each later 512 are twice as wide as those before. So a short
// run keeps its detail beside a long one.
constexpr int kStretchBits = 9;

std::ptrdiff_t stretch_at(std::uint64_t offset) {
  const int shift = std::max(0, std::bit_width(offset) - kStretchBits - 1);
  return (std::ptrdiff_t{shift} << kStretchBits) +
         static_cast<std::ptrdiff_t>(offset >> shift);
}

double offset_of_stretch(std::ptrdiff_t place) {
  const auto shift = std::max<std::ptrdiff_t>(0, (place >> kStretchBits) - 1);
  return static_cast<double>(
      static_cast<std::uint64_t>(place - (shift << kStretchBits)) << shift);
}

}  // namespace

void CurveBuilder::Pool::add(double weight, double value, double seconds_run) {
  seed_sum += weight * value;
  seconds += weight * seconds_run;
  lowest = std::min(lowest, value);
  highest = std::max(highest, value);
}

CurveBuilder::CurveBuilder(std::int64_t first_step, std::int64_t last_step)
    : first_step_(first_step), last_step_(std::max(first_step, last_step)) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Stretch blank;
  blank.point = {.step = last_step_,
                 .seed_low = kInfinity,
                 .seed_high = -kInfinity,
                 .lowest = kInfinity,
                 .highest = -kInfinity,
                 .merged = 0,
                 .seconds = 0};
  stretches_.resize(place_of(last_step_) + 1, blank);
}

std::ptrdiff_t CurveBuilder::place_of(std::int64_t step) const {
  if (step < first_step_) return -1;
  if (step > last_step_) return std::ssize(stretches_);
  return stretch_at(static_cast<std::uint64_t>(step) -
                    static_cast<std::uint64_t>(first_step_));
}

void CurveBuilder::find_visits(std::int64_t run,
                               std::span<const Bucket> buckets) {
  visits_.clear();
  for (const Bucket& bucket : buckets) {
    const Visit visit{place_of(bucket.step), bucket.step, bucket.mean,
                      bucket.seconds, bucket.count};
    const bool inside = visit.place >= 0 && bucket.step <= last_step_;
    if (!std::isfinite(bucket.mean)) {
      if (!inside) continue;
      auto& step = stretches_[visit.place].non_finite_step;
      step = std::min(step.value_or(bucket.step), bucket.step);
      continue;
    }
    if (visits_.empty() || visits_.back().place != visit.place) {
      visits_.push_back(visit);
    } else if (Visit& own = visits_.back(); inside) {
      own.count += visit.count;
      own.mean = std::lerp(
          own.mean, visit.mean,
          static_cast<double>(visit.count) / static_cast<double>(own.count));
    } else {
      own = visit;
    }
    if (bucket.step > last_step_) break;
    if (!inside) continue;
    CurvePoint& point = stretches_[visit.place].point;
    point.step = std::min(point.step, bucket.step);
    point.merged = std::max(point.merged, visits_.back().count);
    point.widen({.lowest = bucket.lowest,
                 .highest = bucket.highest,
                 .lowest_run = run,
                 .lowest_step = bucket.lowest_step,
                 .highest_run = run,
                 .highest_step = bucket.highest_step});
  }
}

void CurveBuilder::add(const CurveMember& member,
                       std::span<const Bucket> buckets) {
  find_visits(member.run, buckets);
  if (visits_.empty()) return;
  if (member.seed != seed_) close_seed();
  seed_ = member.seed;
  seed_weight_ += member.weight;
  ++runs_;
  all_begun_ = std::max(all_begun_, visits_.front().place);
  const std::ptrdiff_t places = std::ssize(stretches_);
  for (size_t i = 0; i < visits_.size(); ++i) {
    const Visit& visit = visits_[i];
    if (visit.place >= 0 && visit.place < places) {
      stretches_[visit.place].passing.add(member.weight, visit.mean,
                                          visit.seconds);
    }
    if (i + 1 == visits_.size()) break;
    const Visit& next = visits_[i + 1];
    const auto step = static_cast<double>(visit.step);
    for (std::ptrdiff_t place = visit.place + 1; place < next.place; ++place) {
      const double share =
          (static_cast<double>(first_step_) + offset_of_stretch(place) - step) /
          std::max(1.0, static_cast<double>(next.step) - step);
      stretches_[place].passing.add(
          member.weight, visit.mean + (share * (next.mean - visit.mean)),
          visit.seconds + (share * (next.seconds - visit.seconds)));
    }
  }
  if (const Visit& last = visits_.back(); last.place + 1 < places) {
    stretches_[last.place + 1].ended.add(member.weight, last.mean,
                                         last.seconds);
    ++stretches_[last.place + 1].ended_runs;
  }
}

void CurveBuilder::close_seed() {
  if (seed_weight_ == 0) return;
  double ended_sum = 0;
  for (Stretch& stretch : stretches_) {
    ended_sum += std::exchange(stretch.ended.seed_sum, 0);
    const double sum = ended_sum + std::exchange(stretch.passing.seed_sum, 0);
    CurvePoint& point = stretch.point;
    point.mean += sum;
    point.seed_low = std::min(point.seed_low, sum / seed_weight_);
    point.seed_high = std::max(point.seed_high, sum / seed_weight_);
  }
  weight_ += std::exchange(seed_weight_, 0);
}

Curve CurveBuilder::finish(std::string label) && {
  close_seed();
  Curve curve{.label = std::move(label), .runs = runs_};
  Pool ended;
  size_t going = runs_;
  for (std::ptrdiff_t place = 0; const Stretch& stretch : stretches_) {
    ended.seconds += stretch.ended.seconds;
    ended.lowest = std::min(ended.lowest, stretch.ended.lowest);
    ended.highest = std::max(ended.highest, stretch.ended.highest);
    going -= stretch.ended_runs;
    if (stretch.non_finite_step)
      curve.non_finite_steps.push_back(*stretch.non_finite_step);
    if (place++ < all_begun_ || stretch.point.merged == 0) continue;
    CurvePoint& point = curve.points.emplace_back(stretch.point);
    point.mean /= weight_;
    point.seconds = (stretch.passing.seconds + ended.seconds) / weight_;
    point.runs = going;
    point.widen({.lowest = std::min(stretch.passing.lowest, ended.lowest),
                 .highest = std::max(stretch.passing.highest, ended.highest)});
  }
  return curve;
}

}  // namespace ablate::reports
