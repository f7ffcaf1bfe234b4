#include "reports/figure/pens.h"

#include <cmath>
#include <numbers>

namespace ablate::reports::drawn {
namespace {

struct Pen {
  std::uint32_t colour;
  std::vector<double> dashes;
  // The marker is a regular polygon, or a star.
  int corners;
  double radius;
  double turn = 0;   // In whole turns from pointing up.
  double waist = 1;  // The share of the radius at every second corner.
};

/// The colours are Okabe and Ito's, which the colour-blind can tell apart.
const Pen& pen_of(size_t series) {
  static const std::vector<Pen> pens{
      {0x000000, {}, 24, 1.9},
      {0x0072B2, {4, 1.5}, 4, 2.4, 0.125},
      {0xD55E00, {1, 1.2}, 3, 2.6},
      {0x009E73, {4, 1.2, 1, 1.2}, 4, 2.4},
      {0xCC79A7, {7, 2}, 3, 2.6, 0.5},
      {0xE69F00, {2.2, 1.2}, 10, 3, 0, 0.45},
      {0x56B4E9, {4, 1.2, 1, 1.2, 1, 1.2}, 8, 3.1, 0.125, 0.35},
      {0x666666, {1, 2.6}, 3, 2.6, 0.25}};
  return pens.at(series);
}

}  // namespace

Path series_line(size_t series, std::vector<Point> points) {
  return {.points = std::move(points),
          .stroke = pen_of(series).colour,
          .thickness = 0.9,
          .dashes = pen_of(series).dashes};
}

Path series_band(size_t series, std::vector<Point> points) {
  return {.points = std::move(points),
          .fill = pen_of(series).colour,
          .opacity = 0.13};
}

Path series_bar(size_t series, Point from, Point to) {
  constexpr double kCap = 1.2;
  const double across = from.y == to.y ? 0 : kCap;
  const double down = kCap - across;
  return {.points = {{from.x - across, from.y - down},
                     {from.x + across, from.y + down},
                     from,
                     to,
                     {to.x - across, to.y - down},
                     {to.x + across, to.y + down}},
          .stroke = pen_of(series).colour,
          .thickness = 0.7};
}

Path series_marker(size_t series, Point at, bool filled) {
  const Pen& pen = pen_of(series);
  Path path{.stroke = pen.colour,
            .fill = filled ? pen.colour : 0xFFFFFF,
            .thickness = 0.6};
  for (int corner = 0; corner < pen.corners; ++corner) {
    const double angle =
        2 * std::numbers::pi * (pen.turn + (1.0 * corner / pen.corners));
    const double radius = pen.radius * (corner % 2 == 1 ? pen.waist : 1);
    path.points.push_back(
        {at.x + (radius * std::sin(angle)), at.y - (radius * std::cos(angle))});
  }
  return path;
}

}  // namespace ablate::reports::drawn
