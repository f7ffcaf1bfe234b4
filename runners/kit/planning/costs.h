#pragma once

// Estimates for placing jobs and telling the time left. They follow what a CPU
// keeps; the `memory` benchmark holds them against real peaks.

#include "model_zoo/adapters/adapters.h"
#include "runners/kit/planning/model_catalogue.h"

namespace ablate {

struct Cost {
  std::int64_t memory = 0;  // Bytes at the peak, with mapped weights counted.
  double work = 0;          // Tera-operations, or their worth in time.
  std::int64_t disk = 0;    // Bytes that are kept for each epoch.
};

struct TokenCounts {
  double read = 0;     // Every token, with shared prefixes counted once.
  double written = 0;  // Those that are labelled or generated.
};

Cost training_cost(const Architecture& shape, const Placement& placement,
                   const AdapterOptions& adapter, const TokenCounts& at_once,
                   const TokenCounts& in_all, bool gradient_checkpointing);

/// `adapter` is what was trained; its kind may be "none".
Cost generation_cost(Architecture shape, const Placement& placement,
                     const AdapterOptions& adapter, const TokenCounts& at_once,
                     const TokenCounts& in_all);

/// How many of its epochs an evaluation validates together, if each one's
/// weights take that many bytes.
size_t epochs_at_once(size_t epochs, double bytes);

/// The memory that this takes beyond generation_cost().
std::int64_t other_epochs_bytes(const Architecture& shape,
                                const AdapterOptions& adapter, size_t epochs);

/// Of a job that runs both halves of a model.
Cost together(const Cost& encoder, const Cost& decoder);

TokenCounts sum_of(std::span<const TokenCounts> items, double passes = 1);

/// The heaviest batch that comes up when the items are shuffled and divided
/// `passes` times.
TokenCounts heaviest_batch(std::vector<TokenCounts> items, size_t size,
                           size_t passes = 1);

/// On one core of this machine, whose matrix products it times on first use.
double seconds_for(const Cost& cost);

}  // namespace ablate
