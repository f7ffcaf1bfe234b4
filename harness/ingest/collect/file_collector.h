#pragma once

#include <memory>
#include <thread>

#include "harness/ingest/collect/collected_events.h"
#include "harness/ingest/collect/collector.h"
#include "harness/ingest/collect/job_output.h"

namespace ablate {

/// One kind of log file.
class LogReader {
 public:
  LogReader() = default;
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  virtual ~LogReader() = default;

  virtual bool wants(const std::filesystem::path& file, bool ended) const = 0;

  /// Takes what is new in a file that has changed. Throws InputError, having
  /// taken what it could, with what follows the file's name in a message.
  virtual void read(const std::filesystem::path& file,
                    CollectedEvents& events) = 0;
};

std::unique_ptr<LogReader> tensorboard_reader();
std::unique_ptr<LogReader> trainer_reader();

/// Follows the log files that an attempt writes. Those that it inherits are
/// its predecessor's, which reported them.
class FileCollector : public Collector {
 public:
  /// For an attempt that is about to start or, if is_unfinished(), for one
  /// whose worker died; finish() then takes all that it wrote.
  FileCollector(AttemptFolder folder, std::unique_ptr<LogReader> reader,
                CollectedEvents& events);

  static bool is_unfinished(const AttemptFolder& folder);

  void finish(bool succeeded) override;

 private:
  void follow(const std::stop_token& stop);
  void read_changes(bool ended);

  AttemptFolder folder_;
  std::unique_ptr<LogReader> reader_;
  CollectedEvents& events_;
  std::map<std::string, std::string> stamps_;    // By label, as last read.
  std::map<std::string, std::string> problems_;  // By label.
  std::jthread thread_;
};

}  // namespace ablate
