#pragma once

// What all LaTeX tables are made of. Widths are in ems of the table's font.

#include <string>
#include <string_view>
#include <vector>

namespace ablate::reports {

// In points. Few templates of two columns have less.
constexpr double kColumnWidth = 216;
constexpr double kPageWidth = 453;

/// An em of \footnotesize in Computer Modern, the widest of the usual fonts.
constexpr double kTableEm = 8.5;
/// The least room between two columns.
constexpr double kColumnGap = 4 / kTableEm;

/// Marks LaTeX that latex_text() is to leave as it is. The marks are bytes that
/// are not UTF-8, so no stored text can have them.
std::string raw_latex(std::string_view latex);

/// Escapes text. A word that is wider than `line` may break.
std::string latex_text(std::string_view text, double line = 12);

/// An estimate of the room that text takes on one line.
double latex_width(std::string_view text);

/// The escaped text, in a box of several lines if it is wider than `most`.
/// Such a box is aligned by its first line or, in a heading, by its last.
std::string latex_cell(std::string_view text, double most,
                       bool is_heading = false);

/// The widest that any column may be if all together are to fit in `room`.
/// `least` has what each needs whatever the others get.
double widest_column(const std::vector<double>& widths,
                     const std::vector<double>& least, double room);

/// A table, in as many floats as it has tabulars. Each shrinks until it fits.
struct LatexFloats {
  /// A float cannot break across pages.
  static constexpr size_t kMostLines = 40;

  std::vector<std::string> tabulars;
  std::string caption;  // This and the note are LaTeX.
  std::string note;
  std::string label;
  bool spans_columns = false;

  std::string text() const;
};

/// Puts before the floats the definitions that they use.
std::string latex_file(const std::string& floats);

}  // namespace ablate::reports
