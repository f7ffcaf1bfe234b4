#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <cmath>

#include "reports/paper/table.h"
#include "reports/render/latex.h"

namespace ablate::reports {
namespace {

// Beside the table's own type.
constexpr double kBoldWidth = 1.15;
constexpr double kScriptWidth = 0.86;
constexpr double kScriptSpace = 0.08;
constexpr double kDifferenceWidth = 0.94;

constexpr double kNarrowestTitle = 7;
constexpr double kNarrowestHeading = 4;
constexpr double kWidestHeading = 9;

/// Ways to set an entry, from the plainest to the narrowest.
enum class Density {
  kOneLine,   // The mean, ± its SD, and the difference.
  kTwoLines,  // The difference goes below.
  kBareSd,    // And the SD loses its ±.
};

/// The columns from the first up to the second.
using Span = std::pair<size_t, size_t>;

/// The runs of columns that have the same headings down to `depth`.
std::vector<Span> spans_at(const PaperTable& table, Span within, size_t depth) {
  std::vector<Span> spans;
  for (size_t i = within.first; i < within.second; ++i) {
    const auto& own = table.columns[i];
    if (i > within.first && depth + 1 < own.size() &&
        std::equal(own.begin(),
                   own.begin() + static_cast<std::ptrdiff_t>(depth) + 1,
                   table.columns[i - 1].begin())) {
      spans.back().second = i + 1;
    } else {
      spans.emplace_back(i, i + 1);
    }
  }
  return spans;
}

std::string superscript(const std::string& marks) {
  // The asterisk of text is raised already.
  return marks.empty()
             ? ""
             : "\\textsuperscript{" +
                   boost::replace_first_copy(marks, "*", "$\\ast$") + "}";
}

/// A table whose columns are dealt into panels, which stand one above another.
/// Each column of the table takes two of LaTeX's, or four, so that its decimal
/// points line up.
class PanelSetter {
 public:
  PanelSetter(const PaperTable& table, std::vector<Span> panels,
              Density density, double room)
      : table_(&table), panels_(std::move(panels)), density_(density) {
    has_deltas_ = std::ranges::any_of(table.rows, has_delta);
    for (const Span& panel : panels_)
      across_ = std::max(across_, panel.second - panel.first);
    std::vector<double> widths;
    for (size_t i = 0; i < table.corner.size(); ++i) {
      widths.push_back(latex_width(table.corner[i]));
      for (const PaperRow& row : table.rows)
        widths[i] = std::max(widths[i], latex_width(row.titles[i]));
    }
    least_.assign(widths.size(), kNarrowestTitle);
    measure_columns(widths);
    for (const PaperRow& row : table.rows)
      room_for_notes_ = std::max(room_for_notes_, latex_width(row.notes));
    room -= room_for_notes_;
    most_ = widest_column(widths, least_, room + kColumnGap);
    wraps_ = std::ranges::max(widths) > most_;
  }

  bool fits() const { return most_ > 0; }
  bool wraps() const { return wraps_; }
  Density density() const { return density_; }

  std::vector<std::string> tabulars() const {
    std::vector<std::string> bodies(1);
    size_t lines = 0;
    for (const Span& panel : panels_) {
      bool needs_headings = true;
      for (size_t row = 0; row < table_->rows.size(); ++row) {
        const size_t whole = lines_in(0, table_->rows.size()) + 3;
        const bool is_full =
            row == 0 ? lines > 0 && lines + whole > LatexFloats::kMostLines + 4
                     : lines >= LatexFloats::kMostLines + 4;
        if (is_full) {
          bodies.emplace_back();
          lines = 0;
        }
        if (needs_headings || is_full) {
          bodies.back() += lines == 0 ? "    \\toprule\n" : "    \\midrule\n";
          bodies.back() += headings(panel) + "    \\midrule\n";
          lines += 3;
        }
        bodies.back() += row_lines(row, panel, needs_headings || is_full);
        lines += lines_in(row, row + 1);
        needs_headings = false;
      }
    }
    std::string alignment(table_->corner.size(), 'l');
    for (size_t i = 0; i < across_; ++i)
      alignment += parts() == 4 ? " r@{}l@{\\ }r@{}l" : " r@{}l";
    for (std::string& body : bodies) {
      body = fmt::format(
          "\\begin{{tabular}}{{@{{}}{}@{{}}}}\n{}    \\bottomrule\n  "
          "\\end{{tabular}}",
          alignment, body);
    }
    return bodies;
  }

 private:
  static bool has_delta(const PaperRow& row) {
    return std::ranges::any_of(
        row.entries, [](auto& entry) { return !entry.delta.empty(); });
  }

  static std::string marks_of(const PaperEntry& entry) {
    return (entry.significant ? "*" : "") + entry.notes;
  }

  size_t parts() const {
    return has_deltas_ && density_ == Density::kOneLine ? 4 : 2;
  }
  double limit(size_t column) const { return std::max(most_, least_[column]); }
  std::string sd_text(const PaperEntry& entry) const {
    return entry.sd.empty() || density_ == Density::kBareSd ? entry.sd
                                                            : "±" + entry.sd;
  }

  /// A difference on a line of its own needs none.
  std::string bracket(const char* text) const {
    return density_ == Density::kOneLine ? text : "";
  }

  static double script_width(const std::string& text) {
    return text.empty() ? 0 : (latex_width(text) * kScriptWidth) + kScriptSpace;
  }

  /// The widths of an entry's parts, in the order of entry_parts().
  std::array<double, 4> part_widths(const PaperEntry& entry) const {
    std::array<double, 4> widths{latex_width(entry.mean) * kBoldWidth,
                                 script_width(sd_text(entry))};
    const double marks = script_width(marks_of(entry));
    if (entry.delta.empty()) {
      widths[1] += marks;
    } else {
      widths[2] = latex_width(bracket("(") + entry.delta) * kDifferenceWidth;
      widths[3] = (latex_width(bracket(")")) * kDifferenceWidth) + marks;
    }
    return widths;
  }

  std::array<std::string, 4> entry_parts(const PaperEntry& entry) const {
    const std::string mean = latex_text(entry.mean);
    std::array<std::string, 4> cells{entry.best ? "\\textbf{" + mean + "}"
                                                : mean};
    if (!entry.sd.empty())
      cells[1] = "\\textsubscript{" + latex_text(sd_text(entry)) + "}";
    if (entry.delta.empty()) {
      cells[1] += superscript(marks_of(entry));
    } else {
      cells[2] = "\\scriptsize " + bracket("(") + latex_text(entry.delta);
      cells[3] = bracket("{\\scriptsize)}") + superscript(marks_of(entry));
    }
    return cells;
  }

  /// Adds to `widths` what each place in a panel takes with its heading.
  void measure_columns(std::vector<double>& widths) {
    std::vector<std::array<double, 4>> widest(across_);
    std::vector<double> titles(across_);
    for (const auto& [first, end] : panels_) {
      for (size_t i = first; i < end; ++i) {
        titles[i - first] =
            std::max(titles[i - first], latex_width(table_->columns[i].back()));
        for (const PaperRow& row : table_->rows) {
          const auto own = part_widths(row.entries[i]);
          std::ranges::transform(own, widest[i - first],
                                 widest[i - first].begin(), std::ranges::max);
        }
      }
    }
    for (size_t i = 0; i < across_; ++i) {
      const auto& [mean, sd, delta, marks] = widest[i];
      const double numbers = parts() == 4
                                 ? mean + sd + delta + marks + 0.35
                                 : std::max(mean, delta) + std::max(sd, marks);
      // Numbers would not stand in the middle of a much wider heading.
      widths.push_back(std::max(numbers, std::min(titles[i], kWidestHeading)));
      // A short heading is not worth breaking.
      least_.push_back(std::max(numbers, std::min(titles[i], 6.0)));
    }
  }

  size_t lines_in(size_t first, size_t end) const {
    double lines = 0;
    for (size_t place = first; place < end; ++place) {
      const PaperRow& row = table_->rows[place];
      double own = 1;
      for (size_t i = 0; i < row.titles.size(); ++i) {
        const double filled = latex_width(row.titles[i]) / limit(i);
        if (filled > 1) own = std::max(own, std::ceil(1.3 * filled));
      }
      lines += parts() == 2 && has_delta(row) ? std::max(2.0, own + 0.3) : own;
    }
    return static_cast<size_t>(lines);
  }

  std::string headings(Span panel) const {
    const size_t stub = table_->corner.size();
    const size_t depths = table_->columns.front().size();
    std::string text;
    for (size_t depth = 0; depth < depths; ++depth) {
      const bool is_last = depth + 1 == depths;
      std::vector<std::string> cells(stub);
      for (size_t i = 0; is_last && i < stub; ++i)
        cells[i] = latex_cell(table_->corner[i], limit(i), true);
      std::string rules;
      for (const auto& [first, end] : spans_at(*table_, panel, depth)) {
        double room = 0;
        for (size_t i = first; i < end; ++i) {
          const size_t place = stub + i - panel.first;
          room += is_last
                      ? std::max(least_[place], std::min(most_, kWidestHeading))
                      : least_[place];
        }
        const size_t start = stub + (parts() * (first - panel.first));
        const size_t count = parts() * (end - first);
        cells.push_back(
            fmt::format(R"(\multicolumn{{{}}}{{c{}}}{{{}}})", count,
                        end - panel.first == across_ ? "@{}" : "",
                        latex_cell(table_->columns[first][depth],
                                   std::max(room, kNarrowestHeading), true)));
        rules += fmt::format("\\cmidrule({}){{{}-{}}}",
                             end - panel.first == across_ ? "l" : "lr",
                             start + 1, start + count);
      }
      text += "    " + boost::join(cells, " & ") + " \\\\\n";
      if (!is_last) text += "    " + rules + "\n";
    }
    return text;
  }

  std::string row_lines(size_t place, Span panel, bool is_first) const {
    const PaperRow& row = table_->rows[place];
    const bool two_lines = has_deltas_ && parts() == 2;
    std::vector<std::string> upper;
    std::vector<std::string> lower(row.titles.size());
    bool repeats = !is_first;
    bool starts_block = false;
    for (size_t i = 0; i < row.titles.size(); ++i) {
      const bool is_inner = i + 1 == row.titles.size();
      repeats = repeats && !is_inner &&
                row.titles[i] == table_->rows[place - 1].titles[i];
      if (i == 0) starts_block = !repeats && !is_inner && !is_first;
      upper.push_back(repeats ? "" : latex_cell(row.titles[i], limit(i)));
      if (two_lines && has_delta(row) && !repeats &&
          latex_width(row.titles[i]) > limit(i)) {
        // A wrapped title takes its room below the differences, which so stay
        // close to their means.
        lower[i] = fmt::format(
            R"(\raisebox{{\normalbaselineskip}}[0pt]{{\vphantom{{{}}}}})",
            upper.back());
        upper.back() = "\\smash{" + upper.back() + "}";
      }
      if (is_inner) upper.back() += superscript(row.notes);
    }
    for (size_t i = panel.first; i < panel.second; ++i) {
      const auto cells = entry_parts(row.entries[i]);
      upper.insert(upper.end(), cells.begin(),
                   cells.begin() + static_cast<std::ptrdiff_t>(parts()));
      lower.insert(lower.end(), cells.begin() + 2, cells.end());
    }
    std::string text;
    if (starts_block) {
      text = "    \\midrule\n";
    } else if (two_lines && !is_first) {
      text = "    \\addlinespace[3pt]\n";
    }
    text += "    " + boost::join(upper, " & ");
    if (two_lines && has_delta(row))
      text += " \\\\[-1pt]\n    " + boost::join(lower, " & ");
    return text + " \\\\\n";
  }

  const PaperTable* table_;
  std::vector<Span> panels_;
  Density density_;
  bool has_deltas_ = false;
  size_t across_ = 0;          // Columns in the widest panel.
  std::vector<double> least_;  // For the rows' titles, and then the columns.
  double room_for_notes_ = 0;
  double most_ = 0;
  bool wraps_ = false;
};

/// Panels of `size` spans each.
std::vector<Span> dealt(const std::vector<Span>& spans, size_t size) {
  std::vector<Span> panels;
  for (size_t i = 0; i < spans.size(); i += size) {
    panels.emplace_back(spans[i].first,
                        spans[std::min(i + size, spans.size()) - 1].second);
  }
  return panels;
}

/// The plainest setting of these panels that fits, with no text wrapped if that
/// can be.
std::optional<PanelSetter> fitted(const PaperTable& table,
                                  const std::vector<Span>& panels, double width,
                                  bool may_wrap) {
  for (const bool wrapping : {false, may_wrap}) {
    for (const Density density :
         {Density::kOneLine, Density::kTwoLines, Density::kBareSd}) {
      PanelSetter setter(table, panels, density, width / kTableEm);
      if (setter.fits() && (wrapping || !setter.wraps())) return setter;
    }
  }
  return std::nullopt;
}

/// In as few panels as fit, which keep a heading's columns together if they
/// can.
PanelSetter in_panels(const PaperTable& table, double width) {
  const Span all{0, table.columns.size()};
  for (size_t depth = 0; depth < table.columns.front().size(); ++depth) {
    const std::vector<Span> spans = spans_at(table, all, depth);
    size_t tried = 0;
    for (size_t panels = 1; panels <= spans.size(); ++panels) {
      const size_t size = (spans.size() + panels - 1) / panels;
      // Three test sets look better one by one than as two and one.
      if (size == tried || (size == 2 && spans.size() == 3)) continue;
      tried = size;
      if (auto setter = fitted(table, dealt(spans, size), width, true))
        return *setter;
    }
  }
  return {table, dealt(spans_at(table, all, table.columns.front().size()), 1),
          Density::kBareSd, width / kTableEm};
}

std::string latex_label(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; },
      '-');
  return "tab:" + name;
}

}  // namespace

std::string to_latex(const PaperTable& table, Number width,
                     const std::string& label) {
  std::optional<PanelSetter> setter;
  if (!width) {
    setter = fitted(table, {{0, table.columns.size()}}, kColumnWidth, false);
    width = setter ? kColumnWidth : kPageWidth;
  }
  if (!setter) setter = in_panels(table, *width);
  LatexFloats floats;
  floats.tabulars = setter->tabulars();
  floats.caption = latex_text(table.caption);
  floats.label = latex_label(label);
  floats.spans_columns = *width > 1.25 * kColumnWidth;
  std::string note = table.explained(
      setter->density() == Density::kBareSd
          ? "with the standard deviation as a subscript"
          : "± the standard deviation",
      setter->density() == Density::kOneLine ? "In parentheses" : "Below it");
  boost::replace_all(note, "p < 0.05", raw_latex("$p<0.05$"));
  floats.note = latex_text(note);
  for (const auto& [letter, text] : table.notes)
    floats.note += "\n    " + superscript(letter) + latex_text(text);
  return latex_file(floats.text());
}

}  // namespace ablate::reports
