#include "harness/scheduler/event_tail.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "harness/system/descriptor.h"
#include "schema/errors.h"

namespace ablate {
namespace {

constexpr size_t kBatchBytes = size_t{1} << 20;

bool holds_a_result(std::string_view line) {
  for (const char* key : {"\"split\"", "\"scores\"", "\"example\"",
                          "\"counts\"", "\"diverged\""}) {
    if (line.find(key) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<Event>> EventTail::read(bool writer_ended) {
  if (!std::filesystem::exists(file_)) return std::nullopt;
  const Descriptor file(file_, O_RDONLY);
  auto block = file.read_at(offset_, kBatchBytes);
  if (block.size() == kBatchBytes && block.find('\n') == std::string::npos) {
    block = file.read_at(offset_, kMaxEventBytes + 1);
  }
  const size_t start = offset_;
  std::vector<Event> events;
  for (std::string_view rest = block; !rest.empty();) {
    const auto line = rest.substr(0, rest.find('\n'));
    const bool complete = line.size() < rest.size();
    if (!inside_long_line_ && line.size() > kMaxEventBytes) {
      ++lines_;
      skip_line(line, fmt::format("it is longer than the limit of {} MiB",
                                  kMaxEventBytes >> 20));
      inside_long_line_ = true;
    }
    if (inside_long_line_) {
      inside_long_line_ = !complete;
    } else if (complete ||
               (writer_ended && offset_ + line.size() == file.size())) {
      take_line(line, events);
    } else {
      break;
    }
    const size_t taken = line.size() + (complete ? 1 : 0);
    offset_ += taken;
    rest.remove_prefix(taken);
  }
  if (offset_ == start) return std::nullopt;
  return events;
}

void EventTail::take_line(std::string_view line, std::vector<Event>& events) {
  ++lines_;
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
  try {
    const auto& event = events.emplace_back(parse_event(line));
    if (const auto* report = std::get_if<DivergedEvent>(&event);
        report && !diverged_) {
      diverged_ = report->cause;
    }
  } catch (const InputError& error) {
    skip_line(line, error.what());
  }
}

void EventTail::skip_line(std::string_view line, const std::string& cause) {
  const auto message =
      fmt::format("line {} of its events file was skipped: {}", lines_, cause);
  if (skipped_++ == 0) first_skipped_ = message;
  if (!lost_result_ && holds_a_result(line)) lost_result_ = message;
}

std::optional<std::string> EventTail::warning() const {
  if (skipped_ == 0) return std::nullopt;
  if (skipped_ == 1) return first_skipped_;
  return fmt::format("{} ({} lines were skipped in all)", first_skipped_,
                     skipped_);
}

}  // namespace ablate
