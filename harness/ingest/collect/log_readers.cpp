#include <algorithm>
#include <span>
#include <utility>

#include "common/errors.h"
#include "harness/ingest/collect/file_collector.h"
#include "harness/ingest/formats/tensorboard_file.h"
#include "harness/ingest/formats/trainer_files.h"

namespace ablate {
namespace {

class TensorBoardReader : public LogReader {
 public:
  bool wants(const std::filesystem::path& file, bool /*ended*/) const override {
    return is_tensorboard_file(file);
  }

  void read(const std::filesystem::path& path,
            CollectedEvents& events) override {
    auto& file = files_.try_emplace(path, path).first->second;
    file.read([&](const LoggedValue& value) {
      events.metrics().add(value, path.native());
    });
    if (file.problem()) throw InputError(*file.problem());
  }

 private:
  std::map<std::filesystem::path, TensorBoardFile> files_;
};

class TrainerReader : public LogReader {
 public:
  /// A file of results may be replaced, so only its last content counts.
  bool wants(const std::filesystem::path& file, bool ended) const override {
    return is_trainer_state(file) || (ended && is_trainer_results(file));
  }

  void read(const std::filesystem::path& path,
            CollectedEvents& events) override {
    if (is_trainer_state(path)) return read_state(path, events);
    for (const auto& value : read_trainer_results(path))
      events.metrics().add(value, path.native());
  }

 private:
  /// Each checkpoint repeats the history of those before it. One that does not
  /// is from another training.
  void read_state(const std::filesystem::path& path, CollectedEvents& events) {
    auto state = read_trainer_state(path);
    if (histories_.empty() && state.total_steps)
      events.fact("total_steps", *state.total_steps);
    auto known = std::ranges::find_if(histories_, [&](const auto& history) {
      const auto [here, there] = std::ranges::mismatch(history, state.history);
      return here == history.end() || there == state.history.end();
    });
    if (known == histories_.end()) known = histories_.emplace(known);
    if (state.history.size() <= known->size()) return;
    const auto source = std::to_string(known - histories_.begin());
    for (const auto& log : std::span(state.history).subspan(known->size())) {
      for (const auto& value : values_in_log(log))
        events.metrics().add(value, source);
    }
    *known = std::move(state.history);
  }

  std::vector<Json::array_t> histories_;
};

}  // namespace

std::unique_ptr<LogReader> tensorboard_reader() {
  return std::make_unique<TensorBoardReader>();
}

std::unique_ptr<LogReader> trainer_reader() {
  return std::make_unique<TrainerReader>();
}

}  // namespace ablate
