#include "model_zoo/ops/low_rank_cuda.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/mm.h>

#include <algorithm>
#include <numeric>

#include "model_zoo/ops/gpu_kernel.h"
#include "model_zoo/ops/gradient.h"

namespace ablate {
namespace {

/// Keeps a row of zeros, as pruning leaves, from giving 0 / 0.
constexpr double kLeastMagnitude = 1e-30;

/// result = left·right, where `result` is fp32 and the others may be 16-bit.
at::Tensor product_in_fp32(const at::Tensor& left, const at::Tensor& right,
                           at::Tensor result = {}) {
  if (!result.defined()) {
    result = left.new_empty({left.size(0), right.size(1)}, at::kFloat);
  }
  return left.scalar_type() == at::kFloat
             ? at::mm_out(result, left, right)
             : at::mm_out(result, left, right, at::kFloat);
}

at::Tensor joined(const std::vector<at::Tensor>& parts) {
  return parts.size() == 1 ? parts.front().detach() : at::cat(parts);
}

/// Matrices in `type`, one after another in a vector.
at::Tensor rounded_and_joined(at::TensorList matrices, at::ScalarType type) {
  std::vector<at::Tensor> parts(gpu::kMostJoined);
  std::int64_t length = 0;
  std::int64_t divisor = 0;
  for (size_t i = 0; i < matrices.size(); ++i) {
    parts.at(i) = matrices[i].flatten();
    length += parts[i].numel();
    divisor = std::gcd(divisor, parts[i].numel());
  }
  auto all = parts.front().new_empty({length}, type);
  launch_kernel({"Join", type, {1, length}, /*stretch=*/divisor}, parts, {all});
  return all;
}

std::int64_t sum_of_versions(const std::vector<at::Tensor>& tensors) {
  std::int64_t sum = 0;
  for (const auto& tensor : tensors) sum += tensor._version();
  return sum;
}

}  // namespace

std::vector<at::Tensor> StackedUpdates::parameters_of(
    std::span<const UpdatedWeight> weights) {
  std::vector<at::Tensor> all;
  for (const auto member :
       {&LowRankUpdate::a_, &LowRankUpdate::b_, &LowRankUpdate::magnitude_}) {
    for (const auto& [update, frozen] : weights) {
      if ((update->*member).defined()) all.push_back(update->*member);
    }
  }
  return all;
}

bool StackedUpdates::is_copy_of(const std::vector<at::Tensor>& parameters,
                                at::ScalarType type) const {
  return a_.scalar_type() == type &&
         std::ranges::equal(parameters, parameters_, &at::Tensor::is_same);
}

StackedUpdates::StackedUpdates(std::span<const UpdatedWeight> weights,
                               at::ScalarType type,
                               const StackedUpdates* earlier)
    : parameters_(parameters_of(weights)),
      version_(sum_of_versions(parameters_)),
      scale_(weights.front().update->scale_),
      rank_(parameters_.front().size(0)) {
  const at::NoGradGuard unseen;
  for (const auto& [update, weight] : weights) {
    TORCH_CHECK(update->scale_ == scale_ && update->a_.size(0) == rank_);
    weights_.push_back(weight);
    heights_.push_back(weight.size(0));
  }
  const auto count = weights.size();
  const auto all =
      rounded_and_joined(at::TensorList(parameters_).slice(0, 2 * count), type);
  const auto in = parameters_.front().size(1);
  const auto a_length = std::ssize(weights) * rank_ * in;
  a_ = all.slice(0, 0, a_length).view({-1, in});
  const auto b = all.slice(0, a_length).view({-1, rank_});
  b_ = b.split_with_sizes(heights_);
  if (parameters_.size() > 2 * count) find_gains(weights, b, earlier);
}

/// The update adds Σ B∘(2·s·W·Aᵀ + s²·B·A·Aᵀ) to a row's squared length, so the
/// dense update is never formed.
void StackedUpdates::find_gains(std::span<const UpdatedWeight> weights,
                                const at::Tensor& b,
                                const StackedUpdates* earlier) {
  const auto a = a_.split(rank_);
  const auto gram = product_in_fp32(a_, a_.t());
  const auto terms = gram.new_empty(b.sizes());
  const auto own_terms = terms.split_with_sizes(heights_);
  std::vector<at::Tensor> squares;
  std::vector<at::Tensor> magnitudes;
  for (size_t i = 0; i < weights.size(); ++i) {
    const auto& update = *weights[i].update;
    const auto first = static_cast<std::int64_t>(i) * rank_;
    product_in_fp32(weight(i), a[i].t(), own_terms[i])
        .addmm_(update.b_, gram.narrow(0, first, rank_).narrow(1, first, rank_),
                /*beta=*/2 * scale_, /*alpha=*/scale_ * scale_);
    squares.push_back(update.frozen_squares_);
    magnitudes.push_back(update.magnitude_);
  }
  frozen_squares_ =
      earlier != nullptr ? earlier->frozen_squares_ : joined(squares);
  magnitudes_ = joined(magnitudes);
  const auto gains = magnitudes_.new_empty(magnitudes_.sizes());
  // One thread a row, as wide as the rank allows.
  const auto width = rank_ % kWidestPacket == 0 ? kWidestPacket : 1;
  launch_kernel({"RowGains", b.scalar_type(), {b.size(0), width, rank_}},
                {b, terms, frozen_squares_, magnitudes_}, {gains});
  gains_ = gains.split_with_sizes(heights_);
}

std::shared_ptr<const StackedUpdates> StackedUpdates::of(
    std::span<const UpdatedWeight> weights, at::ScalarType type) {
  const auto parameters = parameters_of(weights);
  auto& kept = weights.front().update->stacked_;
  const bool same = kept && kept->is_copy_of(parameters, type);
  if (!same || kept->version_ != sum_of_versions(parameters)) {
    kept = std::make_shared<StackedUpdates>(weights, type,
                                            same ? kept.get() : nullptr);
  }
  return kept;
}

at::Tensor StackedUpdates::hidden_of(const at::Tensor& x) const {
  return x.new_empty({x.size(0), a_.size(0)})
      .addmm_(x.detach(), a_.t(), /*beta=*/0, scale_);
}

std::vector<at::Tensor> StackedUpdates::unscaled(
    const at::Tensor& x, const at::Tensor& hidden) const {
  auto results = hidden.split(rank_, 1);
  for (size_t i = 0; i < results.size(); ++i) {
    // The small term goes first, so that the sum is rounded only once.
    results[i] = results[i].mm(b_[i].t()).addmm_(x.detach(), weight(i).t());
  }
  return results;
}

std::vector<at::Tensor> StackedUpdates::inputs_with(const at::Tensor& x) const {
  auto inputs = parameters_;
  inputs.insert(inputs.begin(), x);
  return inputs;
}

at::Tensor StackedUpdates::new_sums(const at::Tensor& x) const {
  return magnitudes_.new_empty(
      {partial_sums_of(x.size(0)), magnitudes_.size(0)});
}

std::vector<at::Tensor> StackedUpdates::products(
    const at::Tensor& x, std::span<const UpdatedWeight> weights,
    bool values_wanted) {
  const auto type = x.scalar_type();
  const auto stack = of(weights, type);
  const auto& gains = stack->gains_;
  const auto hidden = stack->hidden_of(x);
  std::vector<at::Tensor> results;
  if (values_wanted || !gains.empty()) {
    results = stack->unscaled(x, hidden);
  } else {
    for (const auto height : stack->heights_) {
      results.push_back(x.new_empty({x.size(0), height}));
    }
  }
  std::vector<at::Tensor> outputs;  // The magnitudes' gradients need them.
  for (size_t i = 0; i < gains.size(); ++i) {
    const auto& y = outputs.emplace_back(results[i].detach());
    launch_kernel({"Rescale", type, {y.size(0), y.size(1)}}, {gains[i]}, {y});
  }
  const auto backward = [=](std::vector<at::Tensor> grads) {
    if (outputs.empty()) return stack->gradients(x, hidden, grads, {});
    const auto sums = stack->new_sums(x);
    const auto own_sums = sums.split_with_sizes(stack->heights_, 1);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& y = outputs[i];
      const auto grad_output = std::exchange(grads[i], y.new_empty(y.sizes()));
      launch_kernel(
          {"RescaleBackward", type, {sums.size(0), y.size(1), y.size(0)}},
          {y, grad_output, stack->gains_[i]}, {grads[i], own_sums[i]});
    }
    return stack->gradients(x, hidden, grads, sums);
  };
  return with_gradients(std::move(results), stack->inputs_with(x), backward);
}

at::Tensor StackedUpdates::gated_products(
    Activation activation, const at::Tensor& x,
    std::span<const UpdatedWeight> weights) {
  const auto stack = of(weights, x.scalar_type());
  const auto hidden = stack->hidden_of(x);
  const auto both = stack->unscaled(x, hidden);
  auto gains = stack->gains_;
  gains.resize(2);
  const CudaGate gate{activation, both[0], both[1], gains[0], gains[1]};
  return with_gradient(
      gate.output(), stack->inputs_with(x), [=](const at::Tensor& grad_output) {
        if (stack->gains_.empty()) {
          return stack->gradients(x, hidden, gate.gradients(grad_output), {});
        }
        const auto sums = stack->new_sums(x);
        return stack->gradients(
            x, hidden, gate.gradients(grad_output, sums.chunk(2, 1)), sums);
      });
}

std::vector<at::Tensor> StackedUpdates::gradients(
    const at::Tensor& x, const at::Tensor& hidden,
    const std::vector<at::Tensor>& grad_unscaled,
    const at::Tensor& sums) const {
  std::vector<at::Tensor> grad_magnitudes;
  if (sums.defined()) {
    // An output is its magnitude times what does not depend on that.
    grad_magnitudes = sums.sum(0)
                          .div_(magnitudes_.add(kLeastMagnitude))
                          .split_with_sizes(heights_);
  }
  const auto grad_hidden = hidden.new_empty(hidden.sizes());
  const auto own_hidden = hidden.split(rank_, 1);
  const auto own_grad_hidden = grad_hidden.split(rank_, 1);
  std::vector<at::Tensor> grad_b;
  for (size_t i = 0; i < b_.size(); ++i) {
    own_grad_hidden[i].addmm_(grad_unscaled[i], b_[i], /*beta=*/0, scale_);
    grad_b.push_back(product_in_fp32(grad_unscaled[i].t(), own_hidden[i]));
  }
  std::vector<at::Tensor> all(1);
  if (x.requires_grad()) {
    all[0] = grad_hidden.mm(a_);
    for (size_t i = 0; i < b_.size(); ++i) {
      all[0].addmm_(grad_unscaled[i], weight(i));
    }
  }
  for (const auto& part : {product_in_fp32(grad_hidden.t(), x).split(rank_),
                           grad_b, grad_magnitudes}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace ablate
