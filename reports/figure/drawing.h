#pragma once

// A figure laid out: all that a format has to write. Positions are in points
// from the top left, and colours are 0xRRGGBB.

#include <cstdint>
#include <optional>

#include "reports/figure/figure.h"
#include "reports/figure/font.h"

namespace ablate::reports::drawn {

struct Point {
  double x = 0;
  double y = 0;
};

struct Path {
  std::vector<Point> points;
  std::optional<std::uint32_t> stroke;
  std::optional<std::uint32_t> fill;  // A path that has one is closed.
  double thickness = 0.5;
  std::vector<double> dashes;
  double opacity = 1;  // Of the fill.
  bool clipped = false;
};

enum class Anchor { kStart, kMiddle, kEnd };

struct Text {
  std::string text;
  Point at;  // On its baseline.
  Anchor anchor = Anchor::kStart;
  bool upward = false;
};

struct Drawing {
  double width = 0;
  double height = 0;
  Point clip_from;  // Opposite corners of what clipped paths may cover.
  Point clip_to;
  std::vector<Path> paths;
  std::vector<Text> texts;  // In black, over the paths.
  std::string description;
};

Drawing lay_out(const Figure& figure, const Font& font);

std::string to_pdf(const Drawing& drawing, const Font& font);
std::string to_png(const Drawing& drawing, const Font& font);
std::string to_svg(const Drawing& drawing, const Font& font);

}  // namespace ablate::reports::drawn
