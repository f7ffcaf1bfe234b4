#include <algorithm>

#include "reports/render/writers.h"

namespace ablate::reports {

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (static_cast<unsigned char>(letter) < ' ') {
      escaped += ' ';
      continue;
    }
    const bool special =
        std::string_view("\\`*_[]<>|&#~$@").find(letter) != std::string::npos;
    const bool autolink = text.substr(i).starts_with("://") ||
                          (letter == '.' && text.substr(0, i).ends_with("www"));
    if (special || autolink) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string markdown_line(std::string_view text) {
  std::string escaped = markdown_text(text);
  escaped.erase(0, escaped.find_first_not_of(' '));
  const size_t digits = escaped.find_first_not_of("0123456789");
  if (digits == std::string::npos) return escaped;
  const std::string_view markers = digits == 0 ? "-+=" : ".)";
  if (markers.find(escaped[digits]) != std::string::npos) {
    escaped.insert(digits, "\\");
  }
  return escaped;
}

namespace {

std::string fenced(const std::string& text, const char* language = "") {
  size_t longest = 2;
  size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  return fence + language + "\n" + text + "\n" + fence + "\n\n";
}

struct MarkdownOf {
  std::string operator()(const Paragraph& paragraph) const {
    return (paragraph.style == "warning" ? "> **Warning.** " : "") +
           markdown_line(paragraph.text) + "\n\n";
  }

  std::string operator()(const Findings& block) const {
    std::string text;
    for (const Finding& finding : block.findings) {
      text += "- **" + markdown_line(finding.label) + "**:";
      for (const Paragraph& sentence : finding.sentences) {
        text += " " + markdown_text(sentence.text);
      }
      text += "\n";
    }
    return text + "\n";
  }

  std::string operator()(const Table& table) const {
    const auto line = [&](const auto& text_of) {
      std::string text = "|";
      for (size_t i = 0; i < table.columns.size(); ++i) {
        if (table.columns[i].content == Content::kDrawing) continue;
        text += " " + text_of(i) + " |";
      }
      return text + "\n";
    };
    std::string text =
        line([&](size_t i) { return markdown_text(table.columns[i].title); });
    text += line([&](size_t i) -> std::string {
      return table.columns[i].content == Content::kNumber ? "--:" : "---";
    });
    for (const std::vector<Entry>& row : table.rows) {
      text += line([&](size_t i) {
        const Entry& entry = row[i];
        return markdown_text(entry.detail.empty()
                                 ? entry.text
                                 : entry.text + " (" + entry.detail + ")");
      });
    }
    text += "\n";
    if (!table.footer.empty()) text += markdown_line(table.footer) + "\n\n";
    return table.sql.empty() ? text : text + fenced(table.sql, "sql");
  }

  std::string operator()(const Charts& block) const {
    std::string titles;
    for (const Chart& chart : block.charts) {
      titles += (titles.empty() ? "" : "; ") + markdown_text(chart.title);
    }
    return "Charts in the HTML report: " + titles + ".\n\n";
  }

  std::string operator()(const Code& code) const { return fenced(code.text); }

  std::string operator()(const Card& card) const {
    std::string text = "**" + markdown_line(card.title) +
                       "**: " + markdown_text(card.detail) + "\n\n";
    for (const Pane& pane : card.panes) {
      text += markdown_line(pane.label) + ":\n\n" + fenced(pane.text);
    }
    return text;
  }

  std::string operator()(const auto& /*control*/) const { return ""; }
};

}  // namespace

std::string to_markdown(const Page& page) {
  std::string text = "# " + markdown_text(page.title) + "\n\n" +
                     markdown_line(page.subtitle) + "\n\n";
  for (const Section& section : page.sections) {
    text += section.rank == Rank::kPart ? "## " : "### ";
    text += markdown_text(section.heading) + "\n\n";
    for (const Block& block : section.blocks) {
      text += std::visit(MarkdownOf{}, block);
    }
  }
  text.pop_back();
  return text;
}

}  // namespace ablate::reports
