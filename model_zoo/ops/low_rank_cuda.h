#pragma once

#include "model_zoo/ops/low_rank.h"

namespace ablate {

/// The CUDA form of low_rank_products(). It holds the updates to weights that
/// share an input, stacked and rounded to that input's type, so that every
/// product runs on the tensor cores. Gradients come out in fp32.
struct StackedUpdates {
  /// Without `values_wanted`, the results may serve only to take gradients.
  static std::vector<at::Tensor> products(
      const at::Tensor& x, std::span<const UpdatedWeight> weights,
      bool values_wanted = true);

  /// The CUDA form of low_rank_gated().
  static at::Tensor gated_products(Activation activation, const at::Tensor& x,
                                   std::span<const UpdatedWeight> weights);

  StackedUpdates(std::span<const UpdatedWeight> weights, at::ScalarType type,
                 const StackedUpdates* earlier);

 private:
  /// The one that is kept, unless the parameters have changed since.
  static std::shared_ptr<const StackedUpdates> of(
      std::span<const UpdatedWeight> weights, at::ScalarType type);
  static std::vector<at::Tensor> parameters_of(
      std::span<const UpdatedWeight> weights);
  bool is_copy_of(const std::vector<at::Tensor>& parameters,
                  at::ScalarType type) const;
  void find_gains(std::span<const UpdatedWeight> weights, const at::Tensor& b,
                  const StackedUpdates* earlier);

  /// In the type of x, which for one of T5's is wider than the weight's own.
  at::Tensor weight(size_t i) const {
    return weights_[i].dense().to(a_.scalar_type());
  }

  /// s·x·Aᵀ, for every A.
  at::Tensor hidden_of(const at::Tensor& x) const;
  /// The products before any gain.
  std::vector<at::Tensor> unscaled(const at::Tensor& x,
                                   const at::Tensor& hidden) const;
  /// x, and then each of `parameters_`.
  std::vector<at::Tensor> inputs_with(const at::Tensor& x) const;
  /// Room for a kernel's partial sums, with a column for each gain.
  at::Tensor new_sums(const at::Tensor& x) const;

  /// Of those inputs, from the gradients of the unscaled products. With gains,
  /// the columns of `sums` add up to each output times its gradient.
  std::vector<at::Tensor> gradients(
      const at::Tensor& x, const at::Tensor& hidden,
      const std::vector<at::Tensor>& grad_unscaled,
      const at::Tensor& sums) const;

  std::vector<at::Tensor> parameters_;  // Every A, then B, then magnitude.
  std::int64_t version_ = 0;
  std::vector<FrozenWeight> weights_;
  std::vector<std::int64_t> heights_;  // Of the weights.
  double scale_;
  std::int64_t rank_;
  at::Tensor a_;  // [weights × rank, in]
  std::vector<at::Tensor> b_;
  // Only with magnitudes. The first two have the rows of all the weights.
  at::Tensor frozen_squares_;
  at::Tensor magnitudes_;
  std::vector<at::Tensor> gains_;
};

}  // namespace ablate
