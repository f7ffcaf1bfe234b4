#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/ingest/event_batch.h"
#include "harness/ingest/event_limits.h"
#include "harness/ingest/event_tail.h"
#include "harness/system/workspace.h"

namespace ablate {

/// How the runner stands. One that was cut short may have left half a line.
enum class Writer { kRunning, kFinished, kCutShort };

/// Turns an attempt's events file, and its ranks' files, into batches.
class EventReader {
 public:
  /// For an attempt that is about to start. Creates its events file.
  explicit EventReader(AttemptFolder folder);

  /// For what an ended attempt's files hold now, past the offsets by rank.
  EventReader(AttemptFolder folder,
              const std::map<std::string, size_t>& stored);

  /// Nothing if no new line is complete, or after a batch with a fault.
  std::optional<EventBatch> read(Writer writer);

  const std::optional<std::string>& diverged() const { return diverged_; }

  /// What was skipped or is in doubt, though no result depends on it.
  std::vector<std::string> warnings() const;

 private:
  std::filesystem::path file_of(const std::string& rank) const;
  std::vector<std::string> ranks() const;
  bool take_remark(std::string_view line, EventBatch& batch);
  void take_line(const EventLine& line, Writer writer, EventBatch& batch);
  std::optional<EventBatch> check_files();

  AttemptFolder folder_;
  bool is_live_;
  std::map<std::string, EventTail> tails_;  // By rank.
  std::string last_rank_;
  EventLimits limits_;
  bool faulty_ = false;
  bool truncated_ = false;
  size_t skipped_ = 0;
  std::string first_skipped_;
  std::vector<std::string> collector_warnings_;
  std::optional<std::string> diverged_;
};

}  // namespace ablate
