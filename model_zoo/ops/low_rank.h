#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

#include "model_zoo/ops/frozen_weight.h"
#include "model_zoo/ops/gate.h"

namespace ablate {

struct StackedUpdates;

/// The update s·B·A to a frozen weight W [out, in]. With a magnitude, as in
/// DoRA, each row of W + s·B·A is then rescaled to that length.
class LowRankUpdate {
 public:
  /// `a` is [rank, in] and `b` is [out, rank], both in fp32.
  LowRankUpdate(at::Tensor a, at::Tensor b, double scale)
      : scale_(scale), a_(std::move(a)), b_(std::move(b)) {}

  /// `frozen_squares` are the squared lengths of the rows of W.
  void rescale_rows(at::Tensor magnitude, at::Tensor frozen_squares) {
    magnitude_ = std::move(magnitude);
    frozen_squares_ = std::move(frozen_squares);
  }

  /// x times the updated weight's transpose, in the type of x.
  at::Tensor product(const at::Tensor& x, const FrozenWeight& weight) const;

  /// s·x·Aᵀ·Bᵀ alone, in fp32 or the type of x.
  at::Tensor change(const at::Tensor& x) const;

  /// Turns the frozen product of x into the updated one, in place and unseen by
  /// autograd. Both are fp32.
  void apply(const at::Tensor& product, const at::Tensor& x,
             const FrozenWeight& weight) const;

  /// What rescales each row; undefined without a magnitude.
  at::Tensor gain(const FrozenWeight& weight) const;

  /// The updated weight, in fp32.
  at::Tensor merged(const FrozenWeight& weight) const;

 private:
  friend StackedUpdates;

  at::Tensor cpu_product(const at::Tensor& x, const FrozenWeight& weight,
                         const at::Tensor& gain) const;

  /// Rises whenever A or B changes.
  std::int64_t version() const { return a_._version() + b_._version(); }

  // What these give is kept until then, which spares decoding and accumulation
  // the work.

  /// s·Bᵀ, dense.
  const at::Tensor& scaled_b() const;
  /// As in DoRA's paper, no gradient flows through these.
  const at::Tensor& row_norms(const FrozenWeight& weight) const;

  double scale_;
  at::Tensor a_;
  at::Tensor b_;
  at::Tensor magnitude_;
  at::Tensor frozen_squares_;
  mutable at::Tensor scaled_b_;
  mutable std::int64_t scaled_version_ = -1;
  mutable at::Tensor norms_;
  mutable std::int64_t norms_version_ = -1;
  /// The CUDA form's copy of the updates of which this was last the first.
  mutable std::shared_ptr<const StackedUpdates> stacked_;
};

struct UpdatedWeight {
  const LowRankUpdate* update = nullptr;
  FrozenWeight weight;
};

/// Whether low_rank_products() is any faster than one product after another.
bool computes_updates_together(const at::Tensor& x);

/// The product of x with each weight. Their updates must be of one rank, scale
/// and kind. A GPU reads x once for all of the updates.
std::vector<at::Tensor> low_rank_products(
    const at::Tensor& x, std::span<const UpdatedWeight> weights);

struct UpdatedRows {
  const LowRankUpdate* update = nullptr;
  std::int64_t count = 0;
};

/// For inference: each stretch of the rows of x takes its own update, and all
/// share the frozen product.
at::Tensor low_rank_by_rows(const at::Tensor& x, const FrozenWeight& weight,
                            std::span<const UpdatedRows> stretches);

/// gated() of the products of x with two such weights.
at::Tensor low_rank_gated(Activation activation, const at::Tensor& x,
                          const UpdatedWeight& gate, const UpdatedWeight& up);

/// residual + the product, as the last that a layer computes. When the layer is
/// recomputed nothing reads that, so a GPU does only what the gradients need.
at::Tensor low_rank_layer_output(const at::Tensor& residual,
                                 const at::Tensor& x,
                                 const UpdatedWeight& weight);

}  // namespace ablate
