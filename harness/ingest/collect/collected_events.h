#pragma once

#include <exception>
#include <filesystem>
#include <string>

#include "harness/ingest/formats/logged_metrics.h"
#include "harness/system/descriptor.h"

namespace ablate {

/// A collector's events file is that of a rank whose name starts with this. It
/// may also hold the lines {"fault": TEXT} and {"warning": TEXT}.
constexpr std::string_view kCollectedRank = "collected";

/// Appends what a collector finds to an events file. Not safe for two threads.
class CollectedEvents {
 public:
  CollectedEvents(std::filesystem::path file, SplitRule rule);
  CollectedEvents(const CollectedEvents&) = delete;
  CollectedEvents& operator=(const CollectedEvents&) = delete;

  LoggedMetrics& metrics() { return metrics_; }
  void fact(const std::string& name, Json value);
  /// A fault fails the job, and its next attempt starts from nothing.
  void fault(const std::string& text) { append(to_text({{"fault", text}})); }
  void warn(const std::string& text) { append(to_text({{"warning", text}})); }

  /// After this, what was added survives the worker's death. It keeps an error,
  /// such as a full disk, for finish() to throw.
  void flush();
  void finish();

 private:
  void append(const std::string& line);
  void write_out();

  std::filesystem::path path_;
  Descriptor file_;
  std::string unwritten_;
  std::exception_ptr write_error_;
  bool wrote_fault_ = false;
  LoggedMetrics metrics_;
};

}  // namespace ablate
