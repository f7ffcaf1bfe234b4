#include "harness/ingest/event_reader.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "common/files.h"
#include "harness/ingest/collect/collected_events.h"

namespace ablate {
namespace {

/// Starts each events file. It is blank to a reader of JSON, and is gone if the
/// file was truncated, however briefly anything else was in it.
constexpr std::string_view kTruncationMark = " ";
constexpr std::string_view kHowToAppend =
    R"(open it to append, with "a" or >>)";

size_t values_in(const Event& event) {
  if (const auto* points = std::get_if<PointsEvent>(&event))
    return points->metrics.size();
  // A score's row repeats its task and split.
  const auto* report = std::get_if<ScoresEvent>(&event);
  return report == nullptr ? 1 : 4 * report->scores.size();
}

std::string file_label(const std::string& rank) {
  if (rank.starts_with(kCollectedRank)) return "what was collected";
  return rank.empty() ? "its events file"
                      : fmt::format("the events file of rank {}", rank);
}

}  // namespace

EventReader::EventReader(AttemptFolder folder)
    : folder_(std::move(folder)), is_live_(true) {
  const auto file = folder_.events();
  write_all(Descriptor(file, O_WRONLY | O_CREAT | O_TRUNC).number(),
            kTruncationMark, file);
  tails_.try_emplace("", file, 0);
}

EventReader::EventReader(AttemptFolder folder,
                         const std::map<std::string, size_t>& stored)
    : folder_(std::move(folder)), is_live_(false) {
  for (const auto& rank : ranks()) {
    const auto file = open_regular_file(file_of(rank));
    const size_t offset = stored.contains(rank) ? stored.at(rank) : 0;
    // It may be writing still, so stop at what is there now.
    if (file && file->size() > offset)
      tails_.try_emplace(rank, file_of(rank), offset, file->size());
  }
}

std::filesystem::path EventReader::file_of(const std::string& rank) const {
  return rank.empty() ? folder_.events() : folder_.events().concat('.' + rank);
}

std::vector<std::string> EventReader::ranks() const {
  constexpr size_t kMostDigits = 5;
  const auto prefix = folder_.events().filename().string() + '.';
  std::vector<std::string> found{""};
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder_.path, gone), end;
       !gone && entry != end; entry.increment(gone)) {
    const auto name = entry->path().filename().string();
    if (!name.starts_with(prefix)) continue;
    const auto rank = name.substr(prefix.size());
    if (rank.starts_with(kCollectedRank) ||
        (rank.size() <= kMostDigits &&
         rank.find_first_not_of("0123456789") == std::string::npos)) {
      found.push_back(rank);
    }
  }
  return found;
}

std::optional<EventBatch> EventReader::read(Writer writer) {
  constexpr size_t kMostValues = 50'000;
  constexpr size_t kManyBytes = size_t{1} << 18;
  if (faulty_) return std::nullopt;
  if (is_live_) {
    for (const auto& rank : ranks()) tails_.try_emplace(rank, file_of(rank), 0);
  }
  // The files take turns.
  auto tail = tails_.upper_bound(last_rank_);
  for (size_t turn = 0; turn < tails_.size(); ++turn, ++tail) {
    if (tail == tails_.end()) tail = tails_.begin();
    EventBatch batch;
    batch.rank = tail->first;
    const size_t start = tail->second.offset();
    size_t values = 0;
    const auto take = [&](const EventLine& line) {
      take_line(line, writer, batch);
      while (batch.lines.size() < batch.events.size()) {
        values += values_in(batch.events[batch.lines.size()]);
        batch.lines.push_back(line.number);
      }
      return !batch.fault && values < kMostValues;
    };
    if (!tail->second.read(writer != Writer::kRunning, take)) continue;
    batch.end = tail->second.offset();
    batch.more_to_read = batch.end - start > kManyBytes ||
                         values >= kMostValues || batch.rank > last_rank_;
    last_rank_ = batch.rank;
    batch.may_repeat_points = limits_.take_steps_went_back() || !is_live_;
    faulty_ = batch.fault.has_value();
    return batch;
  }
  return is_live_ && writer != Writer::kRunning ? check_files() : std::nullopt;
}

/// Returns whether the line is a collector's fault or warning.
bool EventReader::take_remark(std::string_view line, EventBatch& batch) {
  constexpr size_t kMostWarnings = 5;
  if (!batch.rank.starts_with(kCollectedRank) ||
      !(line.starts_with(R"({"fault":")") ||
        line.starts_with(R"({"warning":")"))) {
    return false;
  }
  const auto remark = Json::parse(line, nullptr, false);
  if (remark.contains("fault")) batch.fault = as_valid_text(remark["fault"]);
  if (remark.contains("warning") && collector_warnings_.size() < kMostWarnings)
    collector_warnings_.push_back(remark["warning"]);
  return !remark.is_discarded();
}

void EventReader::take_line(const EventLine& line, Writer writer,
                            EventBatch& batch) {
  if (take_remark(line.text, batch)) return;
  const size_t first = batch.events.size();
  auto problem =
      line.kind == EventLine::Kind::kTooLong
          ? LineProblem{fmt::format("it is longer than the limit of {} MiB",
                                    kMaxEventBytes >> 20),
                        may_be_result(line.text)}
          : parse_line(line.text, batch.events);
  if (problem && line.kind == EventLine::Kind::kWithoutNewline &&
      writer == Writer::kCutShort) {
    problem->may_be_result = false;
  }
  for (size_t i = first; i < batch.events.size(); ++i) {
    if (auto excess = limits_.admit(batch.events[i]);
        excess && (!problem || excess->may_be_result)) {
      problem = std::move(excess);
    }
    const auto* report = std::get_if<DivergedEvent>(&batch.events[i]);
    if (report != nullptr && !diverged_) diverged_ = report->cause;
  }
  if (!problem || (!problem->may_be_result && skipped_++ > 0)) return;
  const auto message =
      fmt::format("{}line {} of {} was skipped: {}",
                  batch.events.size() > first ? "part of " : "", line.number,
                  file_label(batch.rank), problem->cause);
  if (!problem->may_be_result) {
    first_skipped_ = message;
    return;
  }
  batch.fault = "a result is missing, since " + message;
  if (problem->cause.ends_with("JSON object")) {
    *batch.fault +=
        ". Write each event as one line of JSON; if several processes report, "
        "give each a file of its own, $ABLATE_EVENTS.<rank>";
  }
}

std::optional<EventBatch> EventReader::check_files() {
  for (const auto& [rank, tail] : tails_) {
    if (tail.is_intact()) continue;
    faulty_ = true;
    EventBatch batch;
    batch.fault = fmt::format(
        "{} was {}, so results may be missing; {}", file_label(rank),
        open_regular_file(file_of(rank)) ? "overwritten"
                                         : "removed or replaced",
        kHowToAppend);
    return batch;
  }
  const auto file = open_regular_file(folder_.events());
  truncated_ =
      file && file->read_at(0, kTruncationMark.size()) != kTruncationMark;
  return std::nullopt;
}

std::vector<std::string> EventReader::warnings() const {
  auto all = collector_warnings_;
  if (skipped_ == 1) all.push_back(first_skipped_);
  if (skipped_ > 1) {
    all.push_back(fmt::format("{} ({} lines were skipped in all)",
                              first_skipped_, skipped_));
  }
  if (const auto& fact = limits_.changed_fact()) {
    all.push_back(fmt::format(
        "the fact '{:.100}' was given different values, and has the last",
        *fact));
  }
  if (truncated_) {
    all.push_back(fmt::format(
        "its events file was emptied, which erases any events before that; {}",
        kHowToAppend));
  }
  return all;
}

}  // namespace ablate
