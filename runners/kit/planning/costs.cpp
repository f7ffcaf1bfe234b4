#include "runners/kit/planning/costs.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/ones.h>

#include <algorithm>
#include <ctime>
#include <random>

#include "model_zoo/ops/products.h"
#include "model_zoo/tuning/tuned_model.h"

namespace ablate {
namespace {

/// A libtorch for CUDA loads NVIDIA's libraries even for a job on the CPU.
double program_bytes() { return at::Context::hasCUDART() ? 520e6 : 200e6; }

constexpr double kWide = sizeof(float);

/// The allocator holds this much for each byte of activations.
constexpr double kFragmentation = 1.05;

/// The greedy decoder reads about this many at once.
constexpr double kPromptRowsAtOnce = 1500;

/// Decoding waits on memory, so its tokens take longer than a prompt's.
constexpr double kDecodingSlowdown = 2;

/// The share of a job's time that its large products take.
constexpr double kShareOfProducts = 0.7;

double real(std::int64_t count) { return static_cast<double>(count); }

double width_of(c10::ScalarType type) {
  return static_cast<double>(c10::elementSize(type));
}

bool means(const ModuleShape& module, std::string_view target) {
  return std::ranges::count(module.targets, target) > 0;
}

double largest_module(const Architecture& shape) {
  std::int64_t largest = 0;
  for (const auto& module : shape.modules) {
    largest = std::max(largest, module.out * module.in);
  }
  return real(largest);
}

double widest_module(const Architecture& shape) {
  return real(std::ranges::max(shape.modules, {}, &ModuleShape::out).out);
}

/// `replaced` is how many weights an adapter has put its own in place of.
double frozen_bytes(const Architecture& shape, const Placement& placement,
                    double replaced) {
  const auto held = held_type(shape.stored_type, placement);
  // Few rows of a mapped embedding are ever read, unless it is the head too.
  const bool unread = held == shape.stored_type && !shape.tied_head;
  double quantized = 0;
  for (const auto& module : shape.modules) {
    if (placement.nf4 && module.quantizable)
      quantized += real(shape.layers * module.out * module.in);
  }
  const double copied = placement.nf4 ? 0 : replaced;
  const double others = real(shape.parameters()) - quantized - copied -
                        (unread ? real(shape.vocabulary * shape.hidden) : 0);
  return (kNf4BytesOfWeight * quantized) + (width_of(placement.type) * copied) +
         (width_of(held) * others);
}

/// While a weight is converted, its stored form is in memory too. One that is
/// replaced is widened first.
double loading_bytes(const Architecture& shape, const Placement& placement,
                     double replaced) {
  const double stored = width_of(shape.stored_type);
  const bool converts =
      held_type(shape.stored_type, placement) != shape.stored_type;
  return std::max(
      {converts ? stored * real(shape.vocabulary * shape.hidden) : 0,
       placement.nf4 ? stored * largest_module(shape) : 0,
       replaced > 0 ? (stored + kWide) * largest_module(shape) : 0});
}

struct Trained {
  double parameters = 0;
  double replaced = 0;  // Frozen weights that the adapter replaces.
  /// The numbers of one token that one layer keeps for the backward pass.
  double kept = 0;
};

Trained trained_by(const Architecture& shape, const AdapterOptions& options) {
  const auto* kind = find_adapter(options.kind);
  Trained all{.parameters = kind == nullptr ? real(shape.parameters()) : 0,
              .kept = 2 * real(shape.hidden)};
  for (const auto& module : shape.modules) {
    AdapterCost own{.keeps_input = kind == nullptr};
    if (kind != nullptr &&
        std::ranges::count(options.modules, module.name) > 0) {
      own = kind->cost(options, projection_of(module));
      if (kind->replaces_weights())
        all.replaced += real(shape.layers * module.out * module.in);
    }
    // The other inputs and outputs are kept for the operations beside them.
    const bool narrows = means(module, "o") || means(module, "down");
    const bool input = narrows && (own.keeps_input || means(module, "o"));
    const bool output = own.keeps_output && (narrows || means(module, "q"));
    all.parameters += real(shape.layers * own.parameters);
    all.kept += real(module.out + (input ? module.in : 0) +
                     (output ? module.out : 0) + own.other_kept_numbers);
  }
  return all;
}

double forward_work(const Architecture& shape, double read, double written) {
  return 2e-12 * ((read * real(shape.layer_parameters())) +
                  (written * real(shape.vocabulary * shape.hidden)));
}

/// Measured in processor time, so that a busy machine does not look slower.
double tera_operations_a_second() {
  constexpr std::int64_t kSide = 768;
  const int threads = at::get_num_threads();
  at::set_num_threads(1);
  const auto matrix = at::ones({kSide, kSide});
  double shortest = INFINITY;
  for (int round = 0; round < 3; ++round) {
    const auto start = std::clock();
    wide_product(matrix, matrix);
    shortest = std::min(shortest, real(std::clock() - start) / CLOCKS_PER_SEC);
  }
  at::set_num_threads(threads);
  return 2e-12 * real(kSide * kSide * kSide) / shortest;
}

}  // namespace

Cost training_cost(const Architecture& shape, const Placement& placement,
                   const AdapterOptions& adapter, const TokenCounts& at_once,
                   const TokenCounts& in_all, bool gradient_checkpointing) {
  const bool full = adapter.kind == kFullTuning;
  const auto type = placement.type;
  const auto [trainable, replaced, layer] = trained_by(shape, adapter);
  // Values, gradients and two moments. Beside them lie a rounded copy of the
  // weights, or the frozen ones and a transposed copy of B.
  const double state =
      (4 * kWide * trainable) +
      (full ? (type == at::kFloat ? 0 : width_of(type) * trainable) +
                  (2 * kWide * real(shape.vocabulary * shape.hidden))
            : frozen_bytes(shape, placement, replaced) +
                  (kWide * trainable / 2));
  const double kept = gradient_checkpointing
                          ? layer + real(shape.layers * shape.hidden)
                          : layer * real(shape.layers);
  const double activations =
      at_once.read *
      ((kept * width_of(type)) + (4 * kWide * widest_module(shape)));
  const double logits =
      3 * kWide * real(shape.vocabulary) *
      std::min(at_once.written, real(logit_rows_at_once(full)));
  const double passes = 2 + (full ? 1 : 0) + (gradient_checkpointing ? 1 : 0);
  return {static_cast<std::int64_t>(
              program_bytes() + state +
              std::max(loading_bytes(shape, placement, replaced),
                       logits + (kFragmentation * activations))),
          passes * forward_work(shape, in_all.read, in_all.written),
          static_cast<std::int64_t>(kWide * trainable)};
}

Cost generation_cost(Architecture shape, const Placement& placement,
                     const AdapterOptions& adapter, const TokenCounts& at_once,
                     const TokenCounts& in_all) {
  if (adapter.kind == kFullTuning) shape.stored_type = at::kFloat;
  const auto* kind = find_adapter(adapter.kind);
  const auto trained = kind != nullptr ? trained_by(shape, adapter) : Trained();
  const double replaced = trained.replaced;
  // The saved file, the copy that computes, and B again, transposed.
  const double adapters = 2.5 * kWide * trained.parameters;
  const bool decodes = shape.kind != ModelKind::kEncoder;
  const double cache = (decodes ? at_once.read : 0) * kWide * 2 *
                       real(shape.layers * shape.key_heads * shape.head_size);
  const double activations =
      std::min(at_once.read, kPromptRowsAtOnce) * kWide *
      ((4 * widest_module(shape)) + (6 * real(shape.hidden)));
  const bool merges =
      kind != nullptr && !placement.nf4 &&
      (replaced > 0 ? placement.type
                    : held_type(shape.stored_type, placement)) == at::kFloat;
  const double merged = merges ? kWide * real(shape.layer_parameters()) : 0;
  const double written = kDecodingSlowdown * in_all.written;
  return {static_cast<std::int64_t>(
              program_bytes() + adapters +
              frozen_bytes(shape, placement, replaced) +
              std::max(loading_bytes(shape, placement, replaced),
                       merged + (kFragmentation * (cache + activations)))),
          forward_work(shape, in_all.read + written, written)};
}

size_t epochs_at_once(size_t epochs, double bytes) {
  constexpr double kMostOtherBytes = 256e6;
  return std::min(epochs, 1 + static_cast<size_t>(kMostOtherBytes / bytes));
}

std::int64_t other_epochs_bytes(const Architecture& shape,
                                const AdapterOptions& adapter, size_t epochs) {
  const auto* kind = find_adapter(adapter.kind);
  if (kind == nullptr || !kind->shares_frozen_product()) return 0;
  const double bytes = kWide * trained_by(shape, adapter).parameters;
  // Each has B again, transposed.
  return static_cast<std::int64_t>(
      1.5 * bytes * static_cast<double>(epochs_at_once(epochs, bytes) - 1));
}

Cost together(const Cost& encoder, const Cost& decoder) {
  return {encoder.memory + decoder.memory -
              static_cast<std::int64_t>(program_bytes()),
          encoder.work + decoder.work, encoder.disk + decoder.disk};
}

TokenCounts sum_of(std::span<const TokenCounts> items, double passes) {
  TokenCounts sum;
  for (const auto& [read, written] : items) {
    sum.read += passes * read;
    sum.written += passes * written;
  }
  return sum;
}

TokenCounts heaviest_batch(std::vector<TokenCounts> items, size_t size,
                           size_t passes) {
  constexpr size_t kMostPasses = 16;  // The maximum hardly grows after that.
  std::mt19937_64 random(items.size());
  TokenCounts heaviest;
  for (size_t pass = 0; pass < std::min(passes, kMostPasses); ++pass) {
    std::ranges::shuffle(items, random);
    TokenCounts batch;
    for (size_t i = 0; i < items.size(); ++i) {
      if (i % size == 0) batch = {};
      batch.read += items[i].read;
      batch.written += items[i].written;
      heaviest.read = std::max(heaviest.read, batch.read);
      heaviest.written = std::max(heaviest.written, batch.written);
    }
  }
  return heaviest;
}

double seconds_for(const Cost& cost) {
  static const double speed = kShareOfProducts * tera_operations_a_second();
  return cost.work / speed;
}

}  // namespace ablate
