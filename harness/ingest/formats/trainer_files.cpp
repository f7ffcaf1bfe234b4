#include "harness/ingest/formats/trainer_files.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/lenient_json.h"
#include "common/text.h"
#include "harness/ingest/formats/split_rule.h"
#include "harness/system/descriptor.h"

namespace ablate {
namespace {

constexpr std::string_view kResultsEnding = "_results.json";

/// Null for other JSON than an object, which the Trainer did not write.
Json read_saved_object(const std::filesystem::path& path) {
  constexpr size_t kMostBytes = size_t{256} << 20;
  const auto file = open_regular_file(path);
  if (!file) throw InputError("cannot be opened");
  if (file->read_at(0, 1) == "[") return nullptr;
  if (file->size() > kMostBytes) {
    throw InputError(
        fmt::format("is larger than the limit of {} MiB", kMostBytes >> 20));
  }
  const auto content = file->content();
  auto text = trimmed(content);
  try {
    return take_json_object(text);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("is half written or damaged ({})", error.what()));
  }
}

}  // namespace

bool is_trainer_state(const std::filesystem::path& path) {
  return path.filename() == "trainer_state.json";
}

bool is_trainer_results(const std::filesystem::path& path) {
  const auto name = path.filename().string();
  return name.ends_with(kResultsEnding) && name != "all_results.json" &&
         name != "train_results.json";
}

std::vector<LoggedValue> values_in_log(const Json& log) {
  std::vector<LoggedValue> values;
  if (!log.is_object()) return values;
  std::optional<std::int64_t> step;
  if (log.contains("step") && log["step"].is_number_integer())
    step = log["step"].get<std::int64_t>();
  for (const auto& [name, value] : log.items()) {
    std::optional<double> number;
    if (value.is_number()) number = value.get<double>();
    if (value.is_string()) number = non_finite_number(value.get<std::string>());
    if (number && name != "step") values.push_back({name, step, *number});
  }
  return values;
}

TrainerState read_trainer_state(const std::filesystem::path& path) {
  auto saved = read_saved_object(path);
  if (!saved.contains("log_history") || !saved["log_history"].is_array())
    throw InputError("has no log_history");
  TrainerState state;
  state.history = std::move(saved["log_history"].get_ref<Json::array_t&>());
  if (const auto& steps = saved["max_steps"];
      steps.is_number_integer() && steps > 0) {
    state.total_steps = steps.get<std::int64_t>();
  }
  return state;
}

std::vector<LoggedValue> read_trainer_results(
    const std::filesystem::path& path) {
  constexpr std::string_view kDefaultPrefix = "eval_";
  auto prefix = path.filename().string();
  prefix.resize(prefix.size() - kResultsEnding.size() + 1);
  std::vector<LoggedValue> values;
  try {
    values = values_in_log(read_saved_object(path));
  } catch (const InputError&) {
    // Under any other name, it need not be the Trainer's.
    if (split_of_word(prefix.substr(0, prefix.size() - 1))) throw;
  }
  std::erase_if(values, [](const auto& one) { return one.name == "epoch"; });
  for (auto& value : values) {
    auto& name = value.name;
    value.step.reset();
    // evaluate() calls any data `eval`, and the file says what it was.
    if (name.starts_with(prefix)) continue;
    if (name.starts_with(kDefaultPrefix)) name.erase(0, kDefaultPrefix.size());
    if (!split_of_word(name.substr(0, name.find('_')))) name.insert(0, prefix);
  }
  return values;
}

}  // namespace ablate
