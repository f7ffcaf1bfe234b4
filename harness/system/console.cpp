#include "harness/system/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <mutex>

#include "schema/user_folders.h"

namespace ablate {
namespace {

std::mutex console_mutex;
std::vector<std::string> live_lines;

/// Erases the live lines, writes `permanent`, and draws `lines` below it.
void redraw(const std::string& permanent, std::vector<std::string> lines) {
  std::string text;
  if (!live_lines.empty())
    text = fmt::format("\r\x1b[{}A\x1b[J", live_lines.size());
  text += permanent;
  live_lines = std::move(lines);
  // With wrapping off, each takes exactly one row of any terminal.
  for (const auto& line : live_lines) {
    text += fmt::format("\x1b[?7l{}\x1b[?7h\n", printable(line));
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace

void say(std::string_view line) {
  const std::scoped_lock lock(console_mutex);
  redraw(printable(line) + '\n', live_lines);
}

void show_live_lines(std::vector<std::string> lines) {
  const std::scoped_lock lock(console_mutex);
  redraw("", std::move(lines));
}

bool progress_is_on_terminal() {
  return ::isatty(STDERR_FILENO) == 1 && environment_value("TERM") != "dumb";
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const bool control =
        (code < ' ' && byte != '\n' && byte != '\t') || code == 0x7f;
    safe += control ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return safe;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  if (whole < 86400)
    return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d {:02}h", whole / 86400, whole / 3600 % 24);
}

std::string format_bytes(double bytes) {
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes < 1024) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", bytes, bytes < 10 && *unit != 'B' ? 1 : 0,
                     unit);
}

}  // namespace ablate
