#include "harness/ingest/collect/collected_events.h"

#include <fcntl.h>

#include <utility>

#include "common/files.h"

namespace ablate {

CollectedEvents::CollectedEvents(std::filesystem::path file, SplitRule rule)
    : path_(std::move(file)),
      file_(path_, O_WRONLY | O_CREAT | O_APPEND),
      metrics_(std::move(rule),
               [this](const Event& event) { append(format_event(event)); }) {}

void CollectedEvents::fact(const std::string& name, Json value) {
  append(format_event(FactsEvent{Json::object({{name, std::move(value)}})}));
}

void CollectedEvents::append(const std::string& line) {
  constexpr size_t kMostUnwritten = size_t{1} << 20;
  unwritten_ += line;
  unwritten_ += '\n';
  if (unwritten_.size() > kMostUnwritten) write_out();
}

void CollectedEvents::write_out() {
  try {
    if (!write_error_) write_all(file_.number(), unwritten_, path_);
  } catch (const std::exception&) {
    write_error_ = std::current_exception();
  }
  unwritten_.clear();
}

void CollectedEvents::flush() {
  if (metrics_.fault() && !std::exchange(wrote_fault_, true))
    fault(*metrics_.fault());
  write_out();
}

void CollectedEvents::finish() {
  metrics_.finish();
  if (metrics_.warning()) warn(*metrics_.warning());
  flush();
  if (write_error_) std::rethrow_exception(write_error_);
}

}  // namespace ablate
