#pragma once

// Writes what save_tuning stored for other libraries, into an empty folder.

#include <cstdint>
#include <filesystem>
#include <string>

#include "model_zoo/families/family.h"

namespace ablate {

/// A model that was loaded in fp32 with `tuned`, and has no adapter yet.
struct Exported {
  Model& model;
  std::filesystem::path tuned;
  ModelParts parts;
  Json config_changes = Json::object();
};

/// Whether PEFT can stand for all that was trained.
bool is_adapter_alone(const Exported& what);

/// For PEFT, with the tokenizer. `base_model_name` is what PEFT will load the
/// model by.
void export_adapter(const Exported& what, const std::string& base_model_name,
                    const std::filesystem::path& to);

/// The Python with which transformers quantises just what NF4 did here.
std::string bitsandbytes_config(Model& model);

/// A whole model for transformers, in fp32, so that no update is rounded away.
/// Only one shard is in memory at a time.
void export_merged(const Exported& what, const std::filesystem::path& to,
                   std::int64_t shard_bytes = 2'000'000'000);

}  // namespace ablate
