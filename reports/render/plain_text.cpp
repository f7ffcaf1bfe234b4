#include <algorithm>

#include "reports/render/terminal_width.h"
#include "reports/render/writers.h"
#include "schema/wording.h"

namespace ablate::reports {
namespace {

std::string one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  return printable(text);
}

struct PlainTextOf {
  std::string operator()(const Paragraph& paragraph) const {
    return (paragraph.style == "warning" ? "Warning: " : "") +
           one_line(paragraph.text) + "\n";
  }

  std::string operator()(const Findings& block) const {
    std::string text;
    for (const Finding& finding : block.findings) {
      text += one_line(finding.label) + "\n";
      for (const Paragraph& sentence : finding.sentences) {
        text += "  " + one_line(sentence.text) + "\n";
      }
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
    std::vector<size_t> widths(table.columns.size());
    for (size_t i = 0; i < table.columns.size(); ++i) {
      for (size_t line = 0; line < lines.size(); ++line) {
        lines[line].push_back(one_line(
            line == 0 ? table.columns[i].title : table.rows[line - 1][i].text));
        widths[i] = std::max(widths[i], terminal_width(lines[line][i]));
      }
    }
    std::string text;
    for (const std::vector<std::string>& line : lines) {
      for (size_t i = 0; i < line.size(); ++i) {
        const std::string padding(widths[i] - terminal_width(line[i]), ' ');
        text += "  " + (table.columns[i].content == Content::kNumber
                            ? padding + line[i]
                            : line[i] + padding);
      }
      text.erase(text.find_last_not_of(' ') + 1);
      text += '\n';
    }
    return table.footer.empty() ? text : text + one_line(table.footer) + "\n";
  }

  std::string operator()(const auto& /*drawing*/) const { return ""; }
};

}  // namespace

std::string to_plain_text(const Sections& sections) {
  std::string text;
  for (const Section& section : sections) {
    if (!text.empty()) text += '\n';
    for (const Block& block : section.blocks) {
      text += std::visit(PlainTextOf{}, block);
    }
  }
  return text;
}

}  // namespace ablate::reports
