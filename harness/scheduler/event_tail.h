#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "schema/events.h"

namespace ablate {

/// Reads a growing events file in batches of bounded size.
class EventTail {
 public:
  EventTail(std::filesystem::path file, size_t offset)
      : file_(std::move(file)), offset_(offset) {}

  /// The next events; nothing if no new line is complete. Once the writer has
  /// ended, a last line counts even without its newline.
  std::optional<std::vector<Event>> read(bool writer_ended);

  /// Where the events read so far end.
  size_t offset() const { return offset_; }

  const std::optional<std::string>& diverged() const { return diverged_; }

  /// Which lines were skipped, and why.
  std::optional<std::string> warning() const;

  /// Set if a skipped line held a result, so that the scores would be wrong.
  const std::optional<std::string>& lost_result() const { return lost_result_; }

 private:
  void take_line(std::string_view line, std::vector<Event>& events);
  void skip_line(std::string_view line, const std::string& cause);

  std::filesystem::path file_;
  size_t offset_;
  size_t lines_ = 0;
  bool inside_long_line_ = false;
  size_t skipped_ = 0;
  std::string first_skipped_;
  std::optional<std::string> lost_result_;
  std::optional<std::string> diverged_;
};

}  // namespace ablate
