#include "harness/results/log_text.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

namespace ablate {
namespace {

/// As much of a terminal as progress bars use. A line is redrawn as a whole.
class Screen {
 public:
  void write(char letter) {
    std::string& line = lines_[row_];
    if (letter == '\n') {
      // A line that a bar has come back from is written over, not added to.
      move_to(row_ + 1);
      at_start_ = true;
    } else if (letter == '\r') {
      at_start_ = true;
    } else if (letter == '\b') {
      while (!line.empty() && (line.back() & 0xc0) == 0x80) line.pop_back();
      if (!line.empty()) line.pop_back();
    } else if (letter == '\t' ||
               (static_cast<unsigned char>(letter) >= ' ' && letter != 0x7f)) {
      if (std::exchange(at_start_, false)) line.clear();
      line += letter;
    }
  }

  /// `text` follows an escape. Returns how much of it the sequence takes.
  size_t escape(std::string_view text) {
    if (text.starts_with(']'))  // A title or a link.
      return std::min(text.find_first_of("\a\x1b\n"), text.size());
    const bool control = text.starts_with('[');
    size_t end = control ? 1 : 0;
    while (end < text.size() && text[end] >= ' ' &&
           text[end] < (control ? '@' : '0'))
      ++end;
    if (end == text.size() || text[end] < '0') return end;
    if (control) obey(text[end], text.substr(1, end - 1));
    return end + 1;
  }

  std::vector<std::string> take_lines() { return std::move(lines_); }

 private:
  static constexpr size_t kHeight = 100;

  void move_to(size_t row) {
    row_ = row;
    lines_.resize(std::max(lines_.size(), row + 1));
  }

  void obey(char command, std::string_view argument) {
    size_t number = 0;
    std::from_chars(argument.data(), argument.data() + argument.size(), number);
    const size_t rows = std::clamp<size_t>(number, 1, kHeight);
    if (command == 'A' || command == 'F') row_ -= std::min(row_, rows);
    if (command == 'B' || command == 'E')
      row_ = std::min(row_ + rows, lines_.size() - 1);
    if (command == 'E' || command == 'F' || (command == 'G' && number <= 1))
      at_start_ = true;
    if (command == 'K' && (at_start_ || number > 0)) lines_[row_].clear();
  }

  std::vector<std::string> lines_{""};
  size_t row_ = 0;
  bool at_start_ = true;
};

struct DrawnBar {
  std::string_view title;
  int percent = 0;
};

/// As tqdm draws one: "Epoch 1:  42%|████  | 42/100".
std::optional<DrawnBar> bar_in(std::string_view line) {
  const size_t end = line.find("%|");
  if (end == 0 || end == std::string_view::npos) return std::nullopt;
  const size_t start = line.find_last_not_of("0123456789", end - 1) + 1;
  DrawnBar bar{line.substr(0, start)};
  if (std::from_chars(line.data() + start, line.data() + end, bar.percent).ec !=
      std::errc())
    return std::nullopt;
  while (bar.title.ends_with(' ')) bar.title.remove_suffix(1);
  return bar;
}

/// Where a wrapper has turned returns into newlines, each drawing has a line.
bool is_redrawn_by(const std::string& line, const std::string& next) {
  const auto before = bar_in(line);
  const auto after =
      before && line.ends_with(']') ? bar_in(next) : std::nullopt;
  return after && before->title == after->title && before->percent < 100 &&
         before->percent <= after->percent;
}

}  // namespace

std::vector<std::string> settled_lines(std::string_view log) {
  Screen screen;
  for (size_t i = 0; i < log.size(); ++i) {
    if (log[i] == '\x1b') {
      i += screen.escape(log.substr(i + 1));
    } else {
      screen.write(log[i]);
    }
  }
  std::vector<std::string> lines;
  for (std::string& line : screen.take_lines()) {
    line.erase(line.find_last_not_of(" \t") + 1);
    if (!lines.empty() && is_redrawn_by(lines.back(), line)) lines.pop_back();
    lines.push_back(std::move(line));
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

}  // namespace ablate
