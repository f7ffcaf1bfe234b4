#include "reports/render/latex.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/writers.h"

namespace ablate::reports {
namespace {

/// In points: the text of LaTeX's own article class.
constexpr double kArticleWidth = 345;
constexpr double kNarrowestText = 4;

/// pdfLaTeX stops at a character that it has no font for, so there the code
/// point stands in. XeLaTeX and LuaLaTeX get the character itself.
constexpr std::string_view kUnicodeMacro =
    "\\providecommand{\\ablatechar}[2]"
    "{\\ifdefined\\Umathchar#1\\else{[U+#2]}\\fi}%\n";

/// Only TeX knows the paper's font and the width of its lines.
constexpr std::string_view kFittingMacro =
    R"(% \ablatefit sets a table in the largest type that fits the line.
\providecommand{\ablatefit}[1]{%
  \def\ablatetry##1##2{\ifdim\wd0>\linewidth\sbox0{##1\tabcolsep=##2\relax#1}\fi}%
  \sbox0{\small#1}\ablatetry\small{4pt}\ablatetry\footnotesize{4pt}%
  \ablatetry\footnotesize{3pt}\ablatetry\footnotesize{2pt}\ablatetry\scriptsize{2pt}%
  \ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
  \usebox0}%
)";

/// Sets a Table. Its text wraps where it would not otherwise fit a page.
class TableSetter {
 public:
  explicit TableSetter(const Table& table) : table_(table) {
    std::vector<double> widths;
    for (size_t place = 0; place < table.columns.size(); ++place) {
      const Column& column = table.columns[place];
      if (column.content == Content::kDrawing) continue;
      double widest = 0;
      for (const std::vector<Entry>& row : table.rows)
        widest = std::max(widest, latex_width(text_of(row[place])));
      shown_.push_back(place);
      widths.push_back(std::max(widest, latex_width(column.title)));
      // A number stays on one line, though its heading need not.
      least_.push_back(column.content == Content::kNumber
                           ? std::max(widest, kNarrowestText)
                           : kNarrowestText);
    }
    most_ = widest_column(widths, least_, kArticleWidth / kTableEm);
    for (size_t i = 0; i < widths.size(); ++i)
      width_ += std::min(widths[i], limit(i)) + kColumnGap;
  }

  double width() const { return width_; }

  std::vector<std::string> tabulars() const {
    std::vector<std::string> bodies(1);
    double lines = 0;
    for (const std::vector<Entry>& row : table_.rows) {
      if (lines >= LatexFloats::kMostLines) {
        bodies.emplace_back();
        lines = 0;
      }
      bodies.back() += line(row, false);
      double own = 1;
      for (size_t i = 0; i < shown_.size(); ++i) {
        const double filled = latex_width(text_of(row[shown_[i]])) / limit(i);
        if (filled > 1) own = std::max(own, std::ceil(1.3 * filled));
      }
      lines += own;
    }
    std::string alignment;
    for (const size_t place : shown_)
      alignment +=
          table_.columns[place].content == Content::kNumber ? 'r' : 'l';
    std::vector<Entry> titles;
    titles.reserve(table_.columns.size());
    for (const Column& column : table_.columns)
      titles.push_back({column.title});
    for (std::string& body : bodies) {
      body = fmt::format(
          "\\begin{{tabular}}{{@{{}}{}@{{}}}}\n    \\toprule\n{}    "
          "\\midrule\n{}    \\bottomrule\n  \\end{{tabular}}",
          alignment, line(titles, true), body);
    }
    return bodies;
  }

 private:
  static std::string text_of(const Entry& entry) {
    return entry.detail.empty() ? entry.text
                                : entry.text + " (" + entry.detail + ")";
  }

  double limit(size_t column) const { return std::max(most_, least_[column]); }

  std::string line(const std::vector<Entry>& row, bool is_heading) const {
    std::string text;
    for (size_t i = 0; i < shown_.size(); ++i) {
      const Entry& entry = row[shown_[i]];
      const std::string cell = latex_cell(text_of(entry), limit(i), is_heading);
      text += i == 0 ? "    " : " & ";
      text += entry.style == "best" ? "\\textbf{" + cell + "}" : cell;
    }
    return text + " \\\\\n";
  }

  const Table& table_;
  std::vector<size_t> shown_;
  std::vector<double> least_;
  double most_ = 0;
  double width_ = 0;
};

}  // namespace

double widest_column(const std::vector<double>& widths,
                     const std::vector<double>& least, double room) {
  // In halves of an em.
  for (int halves = 2 * static_cast<int>(room); halves > 0; --halves) {
    double total = 0;
    for (size_t i = 0; i < widths.size(); ++i)
      total +=
          std::min(widths[i], std::max(halves / 2.0, least[i])) + kColumnGap;
    if (total <= room) return halves / 2.0;
  }
  return 0;
}

std::string LatexFloats::text() const {
  const char* kind = spans_columns ? "table*" : "table";
  std::string floats;
  for (const std::string& tabular : tabulars) {
    const bool is_first = &tabular == &tabulars.front();
    if (!is_first) floats += "\\clearpage\n";
    floats += fmt::format("\\begin{{{}}}[{}]\n  \\centering\n", kind,
                          spans_columns ? "tp" : "htbp");
    // Another \caption would take another number.
    floats += is_first ? "  \\caption{" + caption + "}\n"
                       : "  \\tablename~\\thetable{} (continued)\\par\n";
    if (is_first && !label.empty()) floats += "  \\label{" + label + "}\n";
    floats += "  \\smallskip\n  \\ablatefit{" + tabular + "}\n";
    if (&tabular == &tabulars.back() && !note.empty()) {
      floats += R"(  \par\smallskip\parbox{\linewidth}{\footnotesize )" + note +
                "}\n";
    }
    floats += fmt::format("\\end{{{}}}\n", kind);
  }
  return floats;
}

std::string latex_file(const std::string& floats) {
  const bool has_unicode = floats.find("\\ablatechar") != std::string::npos;
  return fmt::format("% Needs \\usepackage{{booktabs}}\n{}{}{}", kFittingMacro,
                     has_unicode ? kUnicodeMacro : "", floats);
}

std::string to_latex(const Table& table, const std::string& caption) {
  const TableSetter setter(table);
  return LatexFloats{.tabulars = setter.tabulars(),
                     .caption = latex_text(caption),
                     .note = latex_text(table.footer),
                     .spans_columns = setter.width() * kTableEm > kColumnWidth}
      .text();
}

}  // namespace ablate::reports
