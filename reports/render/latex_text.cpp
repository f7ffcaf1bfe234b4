#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <map>

#include "reports/render/latex.h"

namespace ablate::reports {
namespace {

constexpr char kRawMark = '\xFF';

/// A character as LaTeX has it, or a stretch of raw LaTeX.
struct LatexPiece {
  std::string code;
  double width = 0;
  char32_t point = 0;
};

std::string latex_command(char32_t point) {
  static const std::map<char32_t, std::string_view> commands{
      // clang-format off
      {U'\\', "\\textbackslash{}"}, {U'~', "\\textasciitilde{}"},
      {U'^', "\\textasciicircum{}"}, {U'<', "\\textless{}"},
      {U'>', "\\textgreater{}"}, {U'|', "\\textbar{}"},
      {U'`', "\\textasciigrave{}"}, {U'"', "{''}"},
      {U'&', "\\&"}, {U'%', "\\%"}, {U'$', "\\$"}, {U'#', "\\#"}, {U'_', "\\_"},
      {U'{', "\\{"}, {U'}', "\\}"}, {U'[', "{[}"}, {U']', "{]}"}, {U'*', "{*}"},
      {U'(', "{(}"}, {U'–', "--"}, {U'—', "---"}, {U'…', "\\dots{}"},
      {U'‘', "{`}"}, {U'’', "{'}"}, {U'“', "{``}"}, {U'”', "{''}"},
      {U'\u00A0', "~"}, {U'\u2009', "\\,"}, {U'\u202F', "\\,"},
      {U'†', "\\dag{}"}, {U'‡', "\\ddag{}"}, {U'§', "\\S{}"},
      {U'ß', "\\ss{}"}, {U'æ', "\\ae{}"}, {U'Æ', "\\AE{}"}, {U'œ', "\\oe{}"},
      {U'Œ', "\\OE{}"}, {U'ø', "\\o{}"}, {U'Ø', "\\O{}"}, {U'ł', "\\l{}"},
      {U'Ł', "\\L{}"}, {U'ı', "\\i{}"}};
  static const std::map<char32_t, std::string_view> formulas{
      {U'−', "-"}, {U'±', "\\pm"}, {U'×', "\\times"}, {U'÷', "\\div"},
      {U'·', "\\cdot"}, {U'•', "\\bullet"}, {U'≤', "\\leq"}, {U'≥', "\\geq"},
      {U'≈', "\\approx"}, {U'≠', "\\neq"}, {U'∞', "\\infty"}, {U'→', "\\to"},
      {U'←', "\\leftarrow"}, {U'↑', "\\uparrow"}, {U'↓', "\\downarrow"},
      {U'✓', "\\surd"}, {U'✗', "\\times"}, {U'°', "^\\circ"}, {U'¹', "^1"},
      {U'²', "^2"}, {U'³', "^3"}, {U'₀', "_0"}, {U'₁', "_1"}, {U'₂', "_2"},
      {U'ℓ', "\\ell"}, {U'µ', "\\mu"}, {U'α', "\\alpha"}, {U'β', "\\beta"},
      {U'γ', "\\gamma"}, {U'δ', "\\delta"}, {U'ε', "\\varepsilon"},
      {U'ζ', "\\zeta"}, {U'η', "\\eta"}, {U'θ', "\\theta"}, {U'ι', "\\iota"},
      {U'κ', "\\kappa"}, {U'λ', "\\lambda"}, {U'μ', "\\mu"}, {U'ν', "\\nu"},
      {U'ξ', "\\xi"}, {U'π', "\\pi"}, {U'ρ', "\\rho"}, {U'σ', "\\sigma"},
      {U'τ', "\\tau"}, {U'υ', "\\upsilon"}, {U'φ', "\\varphi"}, {U'χ', "\\chi"},
      {U'ψ', "\\psi"}, {U'ω', "\\omega"}, {U'Γ', "\\Gamma"}, {U'Δ', "\\Delta"},
      {U'Θ', "\\Theta"}, {U'Λ', "\\Lambda"}, {U'Ξ', "\\Xi"}, {U'Π', "\\Pi"},
      {U'Σ', "\\Sigma"}, {U'Φ', "\\Phi"}, {U'Ψ', "\\Psi"}, {U'Ω', "\\Omega"}};
  // clang-format on
  if (commands.contains(point)) return std::string(commands.at(point));
  return formulas.contains(point) ? fmt::format("${}$", formulas.at(point))
                                  : "";
}

/// Such as \v{c}; empty unless it is a Latin letter with an accent that LaTeX's
/// default encoding has.
std::string accented_letter(utf8proc_int32_t point) {
  static const std::map<utf8proc_int32_t, char> accents{
      {0x300, '`'}, {0x301, '\''}, {0x302, '^'}, {0x303, '~'},
      {0x304, '='}, {0x306, 'u'},  {0x307, '.'}, {0x308, '"'},
      {0x30A, 'r'}, {0x30B, 'H'},  {0x30C, 'v'}, {0x327, 'c'}};
  std::array<utf8proc_int32_t, 2> parts{};
  if (utf8proc_decompose_char(point, parts.data(), parts.size(),
                              UTF8PROC_DECOMPOSE, nullptr) != 2 ||
      parts[0] >= 0x80 || std::isalpha(parts[0]) == 0 ||
      !accents.contains(parts[1])) {
    return "";
  }
  return fmt::format("\\{}{{{}}}", accents.at(parts[1]),
                     static_cast<char>(parts[0]));
}

/// In Computer Modern.
double character_width(char32_t point) {
  const auto is_in = [&](std::u32string_view letters) {
    return letters.find(point) != std::u32string_view::npos;
  };
  if (is_in(U".,:;!'il[]")) return 0.28;
  if (is_in(U" -fjrst()I")) return 0.38;
  if (is_in(U"mwMW%@")) return 0.88;
  if (is_in(U"bdhnpqu")) return 0.56;
  if (is_in(U"+=<>&#") || (point >= U'A' && point <= U'Z')) return 0.74;
  return point < 0x250 || is_in(U"–↑↓") ? 0.5 : 0.78;
}

/// A command is taken to give one letter, unless an argument follows it.
double raw_width(std::string_view latex) {
  double width = 0;
  for (size_t i = 0; i < latex.size(); ++i) {
    if (latex[i] == '\\') {
      while (i + 1 < latex.size() &&
             std::isalpha(static_cast<unsigned char>(latex[i + 1])) != 0)
        ++i;
      if (!latex.substr(i + 1).starts_with('{')) width += 0.65;
    } else if (std::string_view("{}$_^").find(latex[i]) == std::string::npos) {
      width += character_width(static_cast<unsigned char>(latex[i]));
    }
  }
  return width;
}

LatexPiece take_piece(std::string_view& text) {
  if (const size_t end = text.find(kRawMark, 1);
      text.starts_with(kRawMark) && end != std::string_view::npos) {
    const std::string_view latex = text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    return {fmt::format("{{{}}}", latex), raw_width(latex)};
  }
  utf8proc_int32_t read = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                       static_cast<utf8proc_ssize_t>(text.size()), &read);
  const std::string_view bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(bytes.size());
  if (length <= 0 || utf8proc_category(read) == UTF8PROC_CATEGORY_CC)
    return {" ", character_width(U' '), U' '};
  const auto point = static_cast<char32_t>(read);
  LatexPiece piece{latex_command(point), character_width(point), point};
  if (point == U'-' && text.starts_with('-')) piece.code = "-{}";
  if (piece.code.empty())
    piece.code = point < 0x80 ? std::string(bytes) : accented_letter(read);
  if (piece.code.empty()) {
    piece.code = fmt::format("\\ablatechar{{{}}}{{{:04X}}}", bytes, read);
    piece.width = 4.4;
  }
  return piece;
}

/// It breaks after a separator if it can, and otherwise where it must.
std::string breakable_word(const std::vector<LatexPiece>& word, double line) {
  double whole = 0;
  for (const LatexPiece& piece : word) whole += piece.width;
  std::string code;
  double unbroken = 0;
  bool after_separator = false;
  for (const LatexPiece& piece : word) {
    const bool too_long = unbroken > 0 && unbroken + piece.width > 0.85 * line;
    if (whole > 0.85 * line && (after_separator || too_long)) {
      code += "\\allowbreak{}";
      unbroken = 0;
    }
    code += piece.code;
    unbroken += piece.width;
    after_separator =
        std::u32string_view(U"/_-=,:").find(piece.point) != std::string::npos;
  }
  return code;
}

}  // namespace

std::string raw_latex(std::string_view latex) {
  return kRawMark + std::string(latex) + kRawMark;
}

std::string latex_text(std::string_view text, double line) {
  std::string escaped;
  std::vector<LatexPiece> word;
  bool quoting = false;
  while (!text.empty()) {
    LatexPiece piece = take_piece(text);
    if (piece.point == U'"') {
      // TeX's text fonts have no straight quote.
      quoting = !quoting &&
                (word.empty() ||
                 std::u32string_view(U"([{=,:/-").find(word.back().point) !=
                     std::string::npos);
      if (quoting) piece.code = latex_command(U'“');
    }
    if (piece.point != U' ') {
      word.push_back(std::move(piece));
      continue;
    }
    escaped += breakable_word(word, line) + ' ';
    word.clear();
  }
  return escaped + breakable_word(word, line);
}

double latex_width(std::string_view text) {
  double width = 0;
  while (!text.empty()) width += take_piece(text).width;
  return width;
}

std::string latex_cell(std::string_view text, double most, bool is_heading) {
  if (latex_width(text) <= most) return latex_text(text, INFINITY);
  return fmt::format(
      R"(\parbox[{}]{{{:.1f}em}}{{\raggedright\strut {}\strut}})",
      is_heading ? 'b' : 't', most, latex_text(text, most));
}

}  // namespace ablate::reports
