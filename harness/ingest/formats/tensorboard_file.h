#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/json.h"
#include "harness/ingest/formats/logged_value.h"

namespace ablate {

/// By its name, as TensorBoard decides.
bool is_tensorboard_file(const std::filesystem::path& path);

/// Reads one event file, which may still be growing.
class TensorBoardFile {
 public:
  using Take = std::function<void(const LoggedValue&)>;

  explicit TensorBoardFile(std::filesystem::path path)
      : path_(std::move(path)) {}

  /// Gives the scalars of the whole records that are new since the last call.
  /// A name is the scalar's tag, with what the folder adds to it: Keras's
  /// `validation/` before it, or a key of `add_scalars` after it.
  void read(const Take& take);

  /// Why the last read() stopped before the end of the file, as in "ends in the
  /// middle of a record, at byte 120".
  const std::optional<std::string>& problem() const { return problem_; }

  /// What the HParams plugin was given, so far.
  const Json& hparams() const { return hparams_; }
  /// The last text of each tag, such as transformers' `args/text_summary`.
  const std::map<std::string, std::string>& texts() const { return texts_; }
  /// The times of the first and last records, in seconds since 1970; else 0.
  double first_time() const { return first_time_; }
  double last_time() const { return last_time_; }

 private:
  void take_event(std::string_view event, const Take& take);
  void take_value(std::string_view value, std::int64_t step, const Take& take);
  const std::string& name_of(const std::string& tag);

  std::filesystem::path path_;
  size_t offset_ = 0;
  std::optional<std::string> problem_;
  /// By tag. A writer may name the plugin only with a tag's first value.
  std::map<std::string, std::string> plugins_;
  std::map<std::string, std::string> names_;
  Json hparams_ = Json::object();
  std::map<std::string, std::string> texts_;
  double first_time_ = 0;
  double last_time_ = 0;
};

}  // namespace ablate
