#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "reports/render/charts.h"
#include "reports/stats/curve_builder.h"

namespace ablate::reports {
namespace {

std::vector<Bucket> logged_every(std::int64_t stride, std::int64_t last,
                                 const std::function<double(double)>& value) {
  std::vector<Bucket> buckets;
  for (std::int64_t step = 0; step <= last; step += stride)
    buckets.push_back({step, value(static_cast<double>(step))});
  return buckets;
}

Curve curve_of_one_run(const std::function<double(double)>& value,
                       std::int64_t last = 99) {
  CurveBuilder builder(0, last);
  builder.add({1}, logged_every(1, last, value));
  return std::move(builder).finish("a");
}

TEST(Curves, BandsSpanTheSeedsMeansAndOutlinesTheExtremes) {
  CurveBuilder builder(10, 20);
  builder.add({1, 1}, {{{10, 1, 0, 3, 0.5, 11, 9, 12}}});
  builder.add({2, 1}, {{{10, 3}}});
  builder.add({3, 2, 2}, {{{10, 4}, {20, std::nan("")}}});
  const Curve curve = std::move(builder).finish("a");
  const CurvePoint& point = curve.points.at(0);
  EXPECT_EQ(std::tie(point.mean, point.seed_low, point.seed_high, point.lowest,
                     point.highest, point.highest_run, point.highest_step),
            std::tuple(3, 2, 4, 0.5, 9, 1, 12));
  EXPECT_EQ(curve.non_finite_steps, std::vector<std::int64_t>{20});

  std::vector<std::string> styles;
  for (const Shape& shape : curve_chart({"loss", "", {curve}}).shapes)
    styles.push_back(shape.style);
  EXPECT_THAT(styles,
              ::testing::IsSupersetOf(
                  {"extremes series0", "band series0", "cross series0"}));
}

TEST(Curves, EveryRunCountsAtEveryStepOfAnyView) {
  // They log at other steps, and the second ends early.
  const auto mean_at = [](double step) {
    return (step + 1e6 + (3 * std::min(step, 60'000.0))) / 2;
  };
  for (const auto& [from, to] : std::vector<std::pair<int, int>>{
           {0, 100'000}, {59'000, 61'000}, {70'001, 70'900}}) {
    CurveBuilder builder(from, to);
    builder.add({1, 1}, logged_every(70, 100'100, [](double x) { return x; }));
    builder.add({2, 2}, logged_every(300, 60'000,
                                     [](double x) { return 1e6 + (3 * x); }));
    const Curve curve = std::move(builder).finish("");
    ASSERT_GE(curve.points.size(), 12);
    for (const CurvePoint& point : curve.points) {
      // A stretch is at most a 512th of the view wide, and the slope 2.
      EXPECT_NEAR(point.mean, mean_at(static_cast<double>(point.step)),
                  2 * std::floor(static_cast<double>(to - from) / 512) + 1e-6);
      if (std::abs(point.step - 60'000) > 100) {
        EXPECT_EQ(point.runs, point.step < 60'000 ? 2 : 1);
      }
    }
  }
}

TEST(Curves, CoarseningKeepsASpikeWithItsStep) {
  const Curve curve = curve_of_one_run(
      [](double step) { return step == 77'777 ? 50 : 1; }, 199'999);
  for (const bool log_steps : {false, true}) {
    const Curve fewer = coarsened(curve, 100, log_steps);
    EXPECT_THAT(fewer.points.size(),
                ::testing::AllOf(::testing::Gt(50), ::testing::Le(100)));
    const CurvePoint top =
        std::ranges::max(fewer.points, {}, &CurvePoint::highest);
    EXPECT_EQ(std::pair(top.highest, top.highest_step),
              std::pair(50.0, 77'777L));
    EXPECT_NEAR(top.mean, 1 + (49.0 / static_cast<double>(top.merged)), 1e-12);
  }
}

TEST(Curves, OnlyAnOverflowIsOffTheScale) {
  const auto top_beside_a_loss =
      [](const std::function<double(double)>& value) {
        const Curve loss =
            curve_of_one_run([](double x) { return 2 - (x / 100); });
        return value_range({"loss", "", {loss, curve_of_one_run(value)}}).high;
      };
  EXPECT_EQ(top_beside_a_loss([](double x) { return x == 50 ? 65504 : 1; }), 2);
  EXPECT_EQ(top_beside_a_loss([](double x) { return x == 0 ? 1e30 : 1; }), 2);
  EXPECT_LT(top_beside_a_loss(
                [](double x) { return std::pow(2, std::max(0.0, x - 20)); }),
            5);
  // A spike, and a curve that is large from its start.
  EXPECT_EQ(top_beside_a_loss([](double x) { return x == 50 ? 50 : 1; }), 50);
  EXPECT_EQ(top_beside_a_loss([](double) { return 1e6; }), 1e6);
}

TEST(Curves, NoTwoOfFortyEightLookAlike) {
  CurveChart chart{"loss"};
  chart.curves.resize(48, curve_of_one_run(std::identity(), 2));
  std::set<std::string> styles;
  for (const Legend& entry : curve_chart(chart).legend)
    styles.insert(entry.style);
  EXPECT_EQ(styles.size(), 48);
}

}  // namespace
}  // namespace ablate::reports
