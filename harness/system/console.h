#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

/// Writes a line of progress to standard error, above the live lines.
void say(std::string_view line);

/// Replaces the lines that stay at the bottom of a terminal.
void show_live_lines(std::vector<std::string> lines);

bool progress_is_on_terminal();

/// Without the control characters that would steer a terminal.
std::string printable(std::string_view text);

/// "1 run", "2 runs".
std::string count_of(std::int64_t count, std::string_view noun);

/// "45s", "12m 05s", "3h 20m", "2d 04h".
std::string format_duration(double seconds);

/// "512 B", "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace ablate
