#pragma once

// What transformers' Trainer saves.

#include <filesystem>
#include <optional>
#include <vector>

#include "common/json.h"
#include "harness/ingest/formats/logged_value.h"

namespace ablate {

/// trainer_state.json, which each checkpoint and save_state() write.
bool is_trainer_state(const std::filesystem::path& path);

/// eval_results.json and its like, which save_metrics() writes. Not
/// all_results.json, which keeps what earlier trainings left in it.
bool is_trainer_results(const std::filesystem::path& path);

struct TrainerState {
  Json::array_t history;  // Each log since step 0.
  std::optional<std::int64_t> total_steps;
};

// These two throw InputError with what follows the file's name in a message.
TrainerState read_trainer_state(const std::filesystem::path& path);
std::vector<LoggedValue> read_trainer_results(
    const std::filesystem::path& path);

/// The numbers in one log of a history.
std::vector<LoggedValue> values_in_log(const Json& log);

}  // namespace ablate
