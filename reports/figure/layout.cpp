#include <algorithm>
#include <cmath>

#include "reports/figure/drawing.h"
#include "reports/figure/pens.h"
#include "reports/figure/ruler.h"

namespace ablate::reports::drawn {
namespace {

constexpr double kEdge = 1.5;  // Left clear around everything.
constexpr double kTickLength = 2.5;
constexpr double kSeriesStep = 5.5;  // Between the intervals of one row.
constexpr double kIndent = 5;
constexpr double kMarkerSize = 6;
constexpr std::uint32_t kGridColour = 0xE2E2E2;
constexpr size_t kMarkersOnCurve = 5;

struct Box {
  Point middle;
  double width = 0;
  double height = 0;

  double overlap(const Box& other) const {
    const auto shared = [](double distance, double one, double another) {
      return std::clamp(((one + another) / 2) - std::abs(distance), 0.0,
                        std::min(one, another));
    };
    return shared(middle.x - other.middle.x, width, other.width) *
           shared(middle.y - other.middle.y, height, other.height);
  }
};

/// Works from the top down: the legend, the plot, and the horizontal axis.
class Layout {
 public:
  Layout(const Figure& figure, const Font& font)
      : figure_(figure), font_(font) {
    drawing_.width = figure.width;
    drawing_.description = figure.description;
    right_ = figure.width - kEdge - 3;
  }

  Drawing draw() && {
    add_legend();
    if (figure_.kind == Figure::Kind::kForest) {
      add_forest();
    } else {
      add_plot();
    }
    drawing_.clip_from = {left_, top_};
    drawing_.clip_to = {right_, bottom_};
    return std::move(drawing_);
  }

 private:
  void add(Path path) { drawing_.paths.push_back(std::move(path)); }

  void rule(Point from, Point to, std::uint32_t colour = 0) {
    add({.points = {from, to}, .stroke = colour});
  }

  /// `at` is the middle of the first line.
  void write(const std::vector<std::string>& lines, Point at, Anchor anchor) {
    for (const std::string& line : lines) {
      drawing_.texts.push_back({line, {at.x, at.y + Font::kMiddle}, anchor});
      at.y += Font::kLineHeight;
    }
  }

  static double height_of(const std::vector<std::string>& lines) {
    return static_cast<double>(lines.size()) * Font::kLineHeight;
  }

  double widest(const std::vector<std::string>& lines) const {
    double most = 0;
    for (const std::string& line : lines)
      most = std::max(most, font_.width(line));
    return most;
  }

  /// In as many columns as fit.
  void add_legend() {
    if (figure_.series.front().name.empty()) return;
    const bool joined = figure_.kind == Figure::Kind::kLines ||
                        figure_.kind == Figure::Kind::kCurves;
    const double sample = joined ? 22 : 7;
    const double room = figure_.width - (2 * kEdge);
    constexpr double kGap = 8;
    std::vector<std::vector<std::string>> names;
    double column = 0;
    for (const FigureSeries& series : figure_.series) {
      names.push_back(font_.wrapped(series.name, room - sample - 3));
      column = std::max(column, sample + 3 + widest(names.back()) + kGap);
    }
    const size_t most = std::max<size_t>(
        1, static_cast<size_t>(std::floor((room + kGap) / column)));
    const size_t rows = (names.size() + most - 1) / most;
    const size_t across = (names.size() + rows - 1) / rows;
    const double start =
        kEdge + ((room + kGap - (static_cast<double>(across) * column)) / 2);
    for (size_t i = 0; i < names.size(); ++i) {
      const double x = start + (static_cast<double>(i % across) * column);
      const double y = top_ + (Font::kLineHeight / 2);
      if (joined) add(series_line(i, {{x, y}, {x + sample, y}}));
      add(series_marker(i, {x + (sample / 2), y}, true));
      write(names[i], {x + sample + 3, y}, Anchor::kStart);
      if ((i + 1) % across == 0 || i + 1 == names.size())
        top_ += height_of(names[i]) + 0.5;
    }
    top_ += 3;
  }

  void add_x_axis(const Ruler& x, bool with_grid) {
    rule({left_, bottom_}, {right_, bottom_});
    const double middle = bottom_ + kTickLength + 1 + (Font::kLineHeight / 2);
    double taken = 0;  // Where the last number ended.
    for (const auto& [position, text] : x.ticks()) {
      if (with_grid) rule({position, top_}, {position, bottom_}, kGridColour);
      rule({position, bottom_}, {position, bottom_ + kTickLength});
      const double half = font_.width(text) / 2;
      const double centre = std::min(position, figure_.width - kEdge - half);
      if (centre - half < taken + 3) continue;
      write({text}, {centre, middle}, Anchor::kMiddle);
      taken = centre + half;
    }
    const auto title = font_.wrapped(figure_.x.title, figure_.width - 8);
    const double centre = std::min((left_ + right_) / 2,
                                   figure_.width - kEdge - (widest(title) / 2));
    write(title, {centre, middle + Font::kLineHeight + 1}, Anchor::kMiddle);
    drawing_.height =
        middle + (Font::kLineHeight / 2) + 1 + height_of(title) + kEdge;
  }

  /// Writes the rows' titles, and returns where the middle of each row is.
  std::vector<double> add_rows() {
    const bool has_headings =
        std::ranges::any_of(figure_.rows, &FigureRow::is_heading);
    const double start = kEdge + (has_headings ? kIndent : 0);
    const double least =
        (static_cast<double>(figure_.series.size()) * kSeriesStep) + 5;
    std::vector<double> middles;
    left_ = start + 20;
    bottom_ = top_;
    for (const auto& [text, is_heading] : figure_.rows) {
      const auto lines = font_.wrapped(text, figure_.width * 0.42);
      const double height =
          std::max(height_of(lines) + 2, is_heading ? 0 : least);
      middles.push_back(bottom_ + (height / 2));
      const Point at{
          is_heading ? kEdge : start,
          middles.back() - ((height_of(lines) - Font::kLineHeight) / 2)};
      write(lines, at, Anchor::kStart);
      left_ = std::max(left_, at.x + widest(lines) + 4);
      if (is_heading
              ? bottom_ > top_
              : figure_.series.size() > 1 && !has_headings && bottom_ > top_)
        rule({kEdge, bottom_}, {right_, bottom_}, kGridColour);
      bottom_ += height;
    }
    return middles;
  }

  void add_forest() {
    const std::vector<double> middles = add_rows();
    std::vector<double> values{-figure_.margin, figure_.margin};
    for (const FigureSeries& series : figure_.series) {
      for (const FigureMark& mark : series.marks)
        values.insert(values.end(), {mark.low, mark.high});
    }
    const Ruler x(figure_.x, values, left_, right_);
    if (const double reach = figure_.margin; reach > 0) {
      add({.points = {{x(-reach), top_},
                      {x(reach), top_},
                      {x(reach), bottom_},
                      {x(-reach), bottom_}},
           .fill = 0,
           .opacity = 0.08});
    }
    add_x_axis(x, true);
    rule({x(0), top_}, {x(0), bottom_});
    for (size_t i = 0; i < figure_.series.size(); ++i) {
      for (const FigureMark& mark : figure_.series[i].marks) {
        const double y =
            middles[static_cast<size_t>(mark.y)] + (dodge(i) * kSeriesStep);
        if (mark.low < mark.high)
          add(series_bar(i, {x(mark.low), y}, {x(mark.high), y}));
        add(series_marker(i, {x(mark.x), y}, mark.filled));
      }
    }
  }

  /// How many steps a series stands from the middle of them all.
  double dodge(size_t series) const {
    return static_cast<double>(series) -
           (static_cast<double>(figure_.series.size() - 1) / 2);
  }

  void add_y_axis(const Ruler& y) {
    const auto title = font_.wrapped(figure_.y.title, bottom_ - top_);
    for (double x = kEdge + Font::kSize - 1; const std::string& line : title) {
      drawing_.texts.push_back(
          {line, {x, (top_ + bottom_) / 2}, Anchor::kMiddle, true});
      x += Font::kLineHeight;
    }
    double numbers = 0;
    for (const Tick& tick : y.ticks())
      numbers = std::max(numbers, font_.width(tick.text));
    left_ = kEdge + height_of(title) + 2 + numbers + 1.5 + kTickLength;
    for (const auto& [position, text] : y.ticks()) {
      rule({left_, position}, {right_, position}, kGridColour);
      rule({left_ - kTickLength, position}, {left_, position});
      write({text}, {left_ - kTickLength - 1.5, position}, Anchor::kEnd);
    }
    rule({left_, top_}, {left_, bottom_});
  }

  void add_plot() {
    top_ += Font::kMiddle;
    bottom_ = top_ + std::min(0.52 * figure_.width, 170.0);
    std::vector<double> across;
    std::vector<double> up;
    for (const FigureSeries& series : figure_.series) {
      for (const FigureMark& mark : series.marks) {
        across.push_back(mark.x);
        up.insert(up.end(), {mark.low, mark.y, mark.high});
      }
    }
    const Ruler y(figure_.y, up, bottom_, top_);
    add_y_axis(y);
    const Ruler x(figure_.x, across, left_, right_);
    add_x_axis(x, false);
    const bool are_curves = figure_.kind == Figure::Kind::kCurves;
    for (size_t i = 0; are_curves && i < figure_.series.size(); ++i)
      add_band(i, x, y);
    for (size_t i = 0; i < figure_.series.size(); ++i) {
      if (are_curves) {
        add_curve(i, x, y);
      } else {
        add_points(i, x, y);
      }
    }
    for (const FigureSeries& series : figure_.series) {
      for (const FigureMark& mark : series.marks) {
        if (!mark.text.empty()) add_beside({x(mark.x), y(mark.y)}, mark.text);
      }
    }
  }

  /// On the side where it covers least, and stays within the plot.
  void add_beside(Point at, const std::string& text) {
    const Box plot{{(left_ + right_) / 2, (top_ + bottom_) / 2},
                   right_ - left_,
                   bottom_ - top_};
    const double width = font_.width(text);
    std::vector<Box> places;
    for (const double down : {0.0, -0.7, 0.7}) {
      for (const double side : {1.0, -1.0}) {
        places.push_back({{at.x + (side * (kMarkerSize + 1 + width) / 2),
                           at.y + (down * Font::kSize)},
                          width,
                          Font::kSize});
      }
    }
    taken_.push_back(std::ranges::min(places, {}, [&](const Box& place) {
      double covered = place.overlap(place) - place.overlap(plot);
      for (const Box& other : taken_) covered += place.overlap(other);
      return covered;
    }));
    write({text}, taken_.back().middle, Anchor::kMiddle);
  }

  void add_points(size_t series, const Ruler& x, const Ruler& y) {
    const bool joined = figure_.kind == Figure::Kind::kLines;
    // Lines share their x, where their intervals would hide each other.
    const double shift = joined ? dodge(series) * 1.6 : 0;
    const std::vector<FigureMark>& marks = figure_.series[series].marks;
    std::vector<Point> points;
    std::vector<std::vector<Point>> lines;
    for (const FigureMark& mark : marks) {
      const double at = x(mark.x) + shift;
      points.push_back({at, y(mark.y)});
      taken_.push_back({points.back(), kMarkerSize, kMarkerSize});
      taken_.push_back(
          {points.back(), 1, std::abs(y(mark.low) - y(mark.high))});
      if (lines.empty() || mark.after_gap) lines.emplace_back();
      lines.back().push_back(points.back());
      if (y(mark.low) != y(mark.high))
        add(series_bar(series, {at, y(mark.low)}, {at, y(mark.high)}));
    }
    for (const std::vector<Point>& line : lines) {
      if (joined && line.size() > 1) add(series_line(series, line));
    }
    for (size_t i = 0; i < marks.size(); ++i)
      add(series_marker(series, points[i], marks[i].filled));
  }

  void add_band(size_t series, const Ruler& x, const Ruler& y) {
    const std::vector<FigureMark>& marks = figure_.series[series].marks;
    std::vector<Point> outline(2 * marks.size());
    for (size_t i = 0; i < marks.size(); ++i) {
      outline[i] = {x(marks[i].x), y(marks[i].high)};
      outline[outline.size() - 1 - i] = {x(marks[i].x), y(marks[i].low)};
    }
    add(series_band(series, std::move(outline)));
    drawing_.paths.back().clipped = true;
  }

  void add_curve(size_t series, const Ruler& x, const Ruler& y) {
    std::vector<Point> points;
    for (const FigureMark& mark : figure_.series[series].marks)
      points.push_back({x(mark.x), y(mark.y)});
    add(series_line(series, points));
    drawing_.paths.back().clipped = true;
    // Each series has its markers at other steps.
    const size_t count = figure_.series.size();
    const size_t stride = std::max<size_t>(1, points.size() / kMarkersOnCurve);
    for (size_t i = stride * (2 * series + 1) / (2 * count); i < points.size();
         i += stride) {
      if (points[i].y >= top_ && points[i].y <= bottom_)
        add(series_marker(series, points[i], true));
    }
  }

  const Figure& figure_;
  const Font& font_;
  Drawing drawing_;
  std::vector<Box> taken_;  // By markers, their bars and their texts.
  // The edges of the plot, as far as they are known.
  double left_ = 0;
  double right_ = 0;
  double top_ = kEdge;
  double bottom_ = 0;
};

}  // namespace

Drawing lay_out(const Figure& figure, const Font& font) {
  return Layout(figure, font).draw();
}

}  // namespace ablate::reports::drawn
