#include "model_zoo/ops/self_check.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <numeric>

#include "model_zoo/ops/attention.h"
#include "model_zoo/ops/gate.h"
#include "model_zoo/ops/low_rank.h"
#include "model_zoo/ops/norms.h"
#include "model_zoo/ops/rotary.h"

namespace ablate {
namespace {

/// Of a tensor's length. Rounding stays within a few of the type's steps, and a
/// wrong mask or scale is off by tenths.
double check_tolerance(at::ScalarType type) {
  return type == at::kBFloat16 ? 0x1p-5 : 0x1p-8;
}

/// Draws the same inputs each time, and gathers outputs and gradients.
class Trial {
 public:
  Trial(at::ScalarType activations, at::Device place)
      : type(activations), device(place) {}

  at::Tensor frozen(at::IntArrayRef shape, double spread = 1) {
    return drawn(shape, spread).to(type).to(device);
  }
  at::Tensor input(at::IntArrayRef shape) {
    return leaves_.emplace_back(frozen(shape).requires_grad_());
  }
  at::Tensor parameter(at::IntArrayRef shape, double spread) {
    return leaves_.emplace_back(
        drawn(shape, spread).to(device).requires_grad_());
  }

  void output(const at::Tensor& y) {
    outputs_.push_back(y.detach());
    if (!y.requires_grad()) return;
    const auto loss = y.to(at::kFloat).mul(frozen(y.sizes())).sum();
    loss_ = loss_.defined() ? loss_.add(loss) : loss;
  }

  std::vector<at::Tensor> results() && {
    loss_.backward();
    for (const auto& leaf : leaves_) outputs_.push_back(leaf.grad());
    for (auto& result : outputs_) result = result.cpu().to(at::kDouble);
    return std::move(outputs_);
  }

  at::ScalarType type;
  at::Device device;
  std::deque<LowRankUpdate> updates;  // They must last until the gradients.

 private:
  at::Tensor drawn(at::IntArrayRef shape, double spread) {
    return at::empty(shape).normal_(0, spread, random_);
  }

  at::Generator random_ = at::detail::createCPUGenerator(1);
  std::vector<at::Tensor> leaves_;
  std::vector<at::Tensor> outputs_;
  at::Tensor loss_;
};

std::vector<std::int64_t> counting(std::int64_t first, size_t count) {
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Two forms drop different weights, so this gives figures that do not depend
/// on which: whether any were, and whether both passes dropped the same.
void try_attention_dropout(Trial& trial,
                           const std::shared_ptr<AttentionMask>& mask) {
  auto random = at::globalContext().defaultGenerator(trial.device);
  const auto restore = c10::make_scope_exit(
      [&, before = random.get_state()] { random.set_state(before); });
  const auto keys = trial.frozen({79, 2, 64}, 0.5);
  const auto values = trial.frozen({79, 2, 64}).requires_grad_();
  const auto y =
      attention(keys, keys, values, mask, {.dropout = 0.5}).to(at::kFloat);
  // The output is linear in the values, so this ratio is one.
  y.square().sum().div(2).backward();
  trial.output(values.detach()
                   .to(at::kFloat)
                   .mul(values.grad())
                   .sum()
                   .div(y.detach().square().sum()));
  const auto whole = attention(keys, keys, values.detach(), mask);
  trial.output(y.detach().sub(whole).abs().max().gt(0.1));
}

void try_attention_options(Trial& trial,
                           const std::shared_ptr<AttentionMask>& mask) {
  const auto queries = trial.input({79, 4, 64});
  const auto keys = trial.input({79, 2, 64});
  const auto values = trial.input({79, 2, 64});
  for (const auto& options :
       {AttentionOptions{.scale = 0.2, .window = 5},
        AttentionOptions{.soft_cap = 2},
        AttentionOptions{.bias = trial.parameter({4, 21}, 1)}}) {
    trial.output(attention(queries, keys, values, mask, options));
  }
  try_attention_dropout(trial, mask);
}

void try_attention(Trial& trial) {
  const auto tree = std::make_shared<AttentionMask>();  // With a shared prefix.
  tree->add(counting(0, 70), {{0, 70}});
  tree->add(counting(20, 9), {{0, 20}, {70, 9}});
  const auto cross = std::make_shared<AttentionMask>();
  cross->add_unmasked(72, {0, 9});
  cross->add_unmasked(7, {9, 70});
  const auto encoder = std::make_shared<AttentionMask>();
  encoder->add_bidirectional({0, 9});
  encoder->add_bidirectional({9, 70});
  try_attention_options(trial, tree);
  try_attention_options(trial, encoder);
  // Steps of decoding, with a draft and without, from a cache with gaps.
  const auto draft = std::make_shared<AttentionMask>();
  draft->add({30, 31}, {{40, 32}});
  draft->add({17}, {{3, 18}});
  const auto step = std::make_shared<AttentionMask>();
  step->add({31}, {{40, 32}});
  step->add({17}, {{3, 18}});
  // Each size of head has kernels of its own.
  for (const std::int64_t size : {64, 128, 256}) {
    const auto queries = trial.input({79, 4, size});
    const auto keys = trial.input({79, 2, size});
    const auto values = trial.input({79, 2, size});
    trial.output(attention(queries, keys, values, cross));
    for (const std::int64_t window : {kNoWindow, std::int64_t{5}}) {
      const AttentionOptions options{.window = window};
      trial.output(attention(queries, keys, values, tree, options));
      trial.output(
          attention(queries.slice(0, 0, 2), keys, values, step, options));
      const at::NoGradGuard decoding;
      trial.output(
          attention(queries.slice(0, 0, 3), keys, values, draft, options));
      trial.output(
          attention(queries.slice(0, 0, 2), keys, values, step, options));
    }
  }
}

void try_adapters(Trial& trial) {
  constexpr std::int64_t kIn = 64;
  constexpr std::int64_t kRank = 8;
  for (const bool rescales : {false, true}) {
    std::vector<UpdatedWeight> weights;
    for (const std::int64_t out : {96, 32, 32}) {
      const auto weight = trial.frozen({out, kIn}, 0.1);
      const auto a = trial.parameter({kRank, kIn}, 0.1);
      auto& update =
          trial.updates.emplace_back(a, trial.parameter({out, kRank}, 0.1), 2);
      if (rescales) {
        update.rescale_rows(trial.parameter({out}, 1),
                            weight.to(at::kFloat).square().sum(1));
      }
      weights.push_back({&update, weight});
    }
    // Products of one row take other kernels.
    for (const std::int64_t rows : {40, 1}) {
      const auto x = trial.input({rows, kIn});
      for (const auto& y : low_rank_products(x, weights)) trial.output(y);
      trial.output(
          low_rank_gated(Activation::kSilu, x, weights[1], weights[2]));
    }
  }
}

void try_quantized_weights(Trial& trial) {
  const auto matrix =
      quantize_nf4(trial.frozen({300, 64}), trial.type, trial.device);
  trial.output(dequantize(matrix, 0, matrix.rows).mul(trial.input({64})));
}

void try_norms(Trial& trial) {
  for (const bool offset : {false, true}) {
    const RmsNorm norm{trial.input({256}), 1e-6, offset};
    trial.output(norm(trial.input({40, 256})));
  }
}

void try_rotation(Trial& trial) {
  const Rotation rotate(trial.frozen({32}).to(at::kFloat),
                        index_tensor(counting(0, 40), trial.device),
                        trial.type);
  trial.output(rotate(trial.input({40, 2, 64})));
}

void try_gates(Trial& trial) {
  for (const auto activation : {Activation::kSilu, Activation::kTanhGelu}) {
    const auto gates = trial.input({40, 64});
    trial.output(gated(activation, gates, trial.input({40, 64})));
  }
}

using TrialSteps = void (*)(Trial&);

constexpr std::pair<const char*, TrialSteps> kTrials[] = {
    {"attention", try_attention},
    {"adapters", try_adapters},
    {"quantised weights", try_quantized_weights},
    {"norms", try_norms},
    {"rotary positions", try_rotation},
    {"gates", try_gates}};

/// Empty if the two forms agree.
std::string disagreement(TrialSteps steps, at::ScalarType type,
                         at::Device device) {
  const auto compute = [&] {
    Trial trial(type, device);
    steps(trial);
    return std::move(trial).results();
  };
  std::vector<at::Tensor> fast;
  try {
    fast = compute();
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error& error) {
    return fmt::format("failed: {}", error.what_without_backtrace());
  } catch (const std::runtime_error& error) {
    return fmt::format("failed: {}", error.what());
  }
  const PlainComputation plain_forms;
  const auto plain = compute();
  for (size_t i = 0; i < plain.size(); ++i) {
    const auto difference =
        fast[i].sub(plain[i]).norm().div(plain[i].norm()).item<double>();
    if (!std::isfinite(difference) || difference > check_tolerance(type)) {
      return fmt::format("differs from the plain form by {:.2g}", difference);
    }
  }
  return "";
}

}  // namespace

std::string check_cuda_forms(at::ScalarType type, at::Device device) {
  if (!is_gpu(device)) return "";
  auto& gpu = gpu_at(device);
  if (!takes_cuda_forms(device) ||
      std::ranges::count(gpu.checked_types, type) > 0) {
    return gpu.fault;
  }
  const at::AutoGradMode recording(true);
  for (const auto& [name, steps] : kTrials) {
    const auto found = disagreement(steps, type, device);
    if (found.empty()) continue;
    gpu.fault = fmt::format("the CUDA form of {} {}", name, found);
    fmt::print(stderr, "warning: taking the slower, plain path, because {}\n",
               gpu.fault);
    break;
  }
  gpu.checked_types.push_back(type);
  return gpu.fault;
}

}  // namespace ablate
