#include "model_zoo/ops/low_rank_cuda.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/sum.h>

#include <algorithm>
#include <numeric>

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
    for (const auto& [update, weight] : weights) {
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
  const auto& first = parameters_.front();
  a_ = first.new_empty({std::ssize(weights) * rank_, first.size(1)}, type);
  const auto b =
      a_.new_empty({std::reduce(heights_.begin(), heights_.end()), rank_});
  b_ = b.split_with_sizes(heights_);
  auto rounded = a_.split(rank_);
  rounded.insert(rounded.end(), b_.begin(), b_.end());
  at::_foreach_copy_(rounded,
                     at::TensorList(parameters_).slice(0, rounded.size()));
  if (parameters_.size() > rounded.size()) find_gains(weights, b, earlier);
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
    product_in_fp32(weights_[i].dense(), a[i].t(), own_terms[i])
        .addmm_(update.b_, gram.narrow(0, first, rank_).narrow(1, first, rank_),
                /*beta=*/2 * scale_, /*alpha=*/scale_ * scale_);
    squares.push_back(update.frozen_squares_);
    magnitudes.push_back(update.magnitude_);
  }
  frozen_squares_ =
      earlier != nullptr ? earlier->frozen_squares_ : joined(squares);
  magnitudes_ = joined(magnitudes);
  const auto norms =
      terms.mul_(b).sum(1).add_(frozen_squares_).clamp_min_(1e-24).sqrt_();
  gains_ = magnitudes_.div(norms).split_with_sizes(heights_);
}

std::vector<at::Tensor> StackedUpdates::products(
    const at::Tensor& x, std::span<const UpdatedWeight> weights,
    bool values_wanted) {
  auto inputs = parameters_of(weights);
  auto& kept = weights.front().update->stacked_;
  const bool same = kept && kept->is_copy_of(inputs, x.scalar_type());
  if (!same || kept->version_ != sum_of_versions(inputs)) {
    kept = std::make_shared<StackedUpdates>(weights, x.scalar_type(),
                                            same ? kept.get() : nullptr);
  }
  const auto stack = kept;
  const bool rescales = !stack->gains_.empty();
  const auto rows = x.detach();
  const auto hidden =
      rows.new_empty({rows.size(0), stack->a_.size(0)})
          .addmm_(rows, stack->a_.t(), /*beta=*/0, stack->scale_);
  const auto own_hidden = hidden.split(stack->rank_, 1);
  std::vector<at::Tensor> results;
  std::vector<at::Tensor> outputs;  // The magnitudes' gradients need them.
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!values_wanted && !rescales) {
      results.push_back(rows.new_empty({rows.size(0), stack->heights_[i]}));
      continue;
    }
    // The small term goes first, so that the sum is rounded only once.
    const auto& y =
        results.emplace_back(own_hidden[i]
                                 .mm(stack->b_[i].t())
                                 .addmm_(rows, stack->weights_[i].dense().t()));
    if (rescales) outputs.push_back(y.mul_(stack->gains_[i]).detach());
  }
  inputs.insert(inputs.begin(), x);
  return with_gradients(
      std::move(results), inputs, [=](std::vector<at::Tensor> grad_outputs) {
        return stack->gradients(x, hidden, outputs, std::move(grad_outputs));
      });
}

std::vector<at::Tensor> StackedUpdates::gradients(
    const at::Tensor& x, const at::Tensor& hidden,
    const std::vector<at::Tensor>& outputs,
    std::vector<at::Tensor> grad_outputs) const {
  std::vector<at::Tensor> grad_magnitudes;
  if (!gains_.empty()) {
    // An output is its magnitude times what does not depend on that.
    const auto sums = magnitudes_.new_empty(magnitudes_.sizes());
    grad_magnitudes = sums.split_with_sizes(heights_);
    for (size_t i = 0; i < outputs.size(); ++i) {
      auto scratch = grad_outputs[i].mul(outputs[i]);
      at::sum_out(grad_magnitudes[i], scratch, 0, /*keepdim=*/false,
                  at::kFloat);
      grad_outputs[i] = at::mul_out(scratch, grad_outputs[i], gains_[i]);
    }
    sums.div_(magnitudes_.add(kLeastMagnitude));
  }
  const auto grad_hidden = hidden.new_empty(hidden.sizes());
  const auto own_hidden = hidden.split(rank_, 1);
  const auto own_grad_hidden = grad_hidden.split(rank_, 1);
  std::vector<at::Tensor> grad_b;
  for (size_t i = 0; i < b_.size(); ++i) {
    own_grad_hidden[i].addmm_(grad_outputs[i], b_[i], /*beta=*/0, scale_);
    grad_b.push_back(product_in_fp32(grad_outputs[i].t(), own_hidden[i]));
  }
  std::vector<at::Tensor> all(1);
  if (x.requires_grad()) {
    all[0] = grad_hidden.mm(a_);
    for (size_t i = 0; i < b_.size(); ++i) {
      all[0].addmm_(grad_outputs[i], weights_[i].dense());
    }
  }
  for (const auto& part : {product_in_fp32(grad_hidden.t(), x).split(rank_),
                           grad_b, grad_magnitudes}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace ablate
