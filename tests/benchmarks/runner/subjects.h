#pragma once

// The models and the data that the runner's benchmarks use.

#include <filesystem>

#include "schema/json.h"

namespace ablate::testing {

constexpr auto kSmallModel = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// Rank 8 on every projection of the small model in fp32, for one epoch over
/// the first abstracts of BC5CDR. Throws if $ABLATE_DATA lacks the corpus.
Json bc5cdr_settings(int training_documents, int test_documents);

/// Writes random weights of Mistral-7B's shape, as 14.5 GB of bf16 shards, with
/// the tokenizer of a tiny model.
void write_7b_model(const std::filesystem::path& folder);

}  // namespace ablate::testing
