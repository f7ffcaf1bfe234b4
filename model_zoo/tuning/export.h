#pragma once

// Writes what save_tuning stored for other libraries, into an empty folder.

#include <cstdint>
#include <filesystem>
#include <string>

namespace ablate {

/// For PEFT, with the tokenizer. `base_model_name` is what PEFT will load the
/// model by. Throws InputError if the whole model was trained.
void export_adapter(const std::filesystem::path& tuned,
                    const std::filesystem::path& model_folder,
                    const std::string& base_model_name,
                    const std::filesystem::path& to);

/// A whole model for transformers, in fp32, so that no update is rounded away.
/// Only one shard is in memory at a time.
void export_merged(const std::filesystem::path& tuned,
                   const std::filesystem::path& model_folder,
                   const std::filesystem::path& to,
                   std::int64_t shard_bytes = 2'000'000'000);

}  // namespace ablate
