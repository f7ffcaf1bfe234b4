#include "harness/ingest/collect/file_collector.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "common/files.h"

namespace ablate {
namespace {

/// Holds the stamps of the inherited files, until the collector has finished.
std::filesystem::path inherited_list(const AttemptFolder& folder) {
  return folder.path / "inherited.json";
}

struct StampedFile : OutputFile {
  std::filesystem::file_time_type time;
  std::string stamp;
};

/// Oldest first, which is the order in which they were logged.
std::vector<StampedFile> stamped_files(const AttemptFolder& folder,
                                       const LogReader& reader, bool ended) {
  std::vector<StampedFile> files;
  for (auto& file : output_files(folder)) {
    if (!reader.wants(file.path, ended)) continue;
    std::error_code gone;
    const auto time = last_write_time(file.path, gone);
    auto stamp = fmt::format("{} {}", time.time_since_epoch().count(),
                             file_size(file.path, gone));
    file.label = as_valid_text(file.label);
    if (!gone) files.push_back({std::move(file), time, std::move(stamp)});
  }
  std::ranges::sort(files, {}, [](const StampedFile& file) {
    return std::tie(file.time, file.label);
  });
  return files;
}

}  // namespace

FileCollector::FileCollector(AttemptFolder folder,
                             std::unique_ptr<LogReader> reader,
                             CollectedEvents& events)
    : folder_(std::move(folder)), reader_(std::move(reader)), events_(events) {
  if (is_unfinished(folder_)) {
    Json::parse(read_file(inherited_list(folder_))).get_to(stamps_);
    return;
  }
  for (const auto& file : stamped_files(folder_, *reader_, true))
    stamps_[file.label] = file.stamp;
  write_json_file(inherited_list(folder_), stamps_);
  thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

bool FileCollector::is_unfinished(const AttemptFolder& folder) {
  return exists(inherited_list(folder));
}

void FileCollector::follow(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    const auto start = Clock::now();
    read_changes(false);
    // A job with very many files is looked at less often.
    const auto pause = std::max<Clock::duration>(std::chrono::milliseconds(250),
                                                 20 * (Clock::now() - start));
    never.wait_for(lock, stop, pause, [] { return false; });
  }
}

void FileCollector::read_changes(bool ended) {
  std::map<std::string, std::string> problems;
  for (const auto& file : stamped_files(folder_, *reader_, ended)) {
    const auto problem = problems_.find(file.label);
    if (std::exchange(stamps_[file.label], file.stamp) == file.stamp &&
        !(ended && problem != problems_.end())) {
      if (problem != problems_.end()) problems.insert(*problem);
      continue;
    }
    try {
      reader_->read(file.path, events_);
    } catch (const std::exception& error) {
      problems[file.label] = error.what();
    }
  }
  problems_ = std::move(problems);
  events_.flush();
}

void FileCollector::finish(bool succeeded) {
  thread_ = {};
  read_changes(true);
  for (const auto& [label, problem] : problems_) {
    if (succeeded) {
      events_.fault(fmt::format(
          "a result may be missing, since {} {}; have the command finish "
          "writing it before it exits",
          label, problem));
    } else {
      events_.warn(fmt::format("{} {}", label, problem));
    }
  }
  events_.finish();
  remove(inherited_list(folder_));
}

}  // namespace ablate
