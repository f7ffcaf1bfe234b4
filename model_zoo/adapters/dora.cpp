#include <ATen/core/grad_mode.h>

#include "model_zoo/adapters/low_rank.h"

namespace ablate {
namespace {

/// LoRA whose output rows are rescaled to a trainable length.
class Dora final : public Adapter {
 public:
  explicit Dora(const AdapterSite& site)
      : update_(site),
        frozen_squares_(site.linear.weight().to(at::kFloat).square().sum(1)),
        magnitude_(site.add_parameter(".lora_magnitude_vector",
                                      frozen_squares_.sqrt(), site.boost)) {}

  at::Tensor product(const at::Tensor& x,
                     const at::Tensor& weight) const override {
    const auto gain = magnitude_.div(row_norms(weight));
    if (!update_.drops()) {
      return update_.added_to(frozen_product(x, weight), x).mul(gain);
    }
    // Dropout reaches only the difference from the frozen product.
    const auto kept = update_.dropped(x);
    const auto frozen = frozen_product(kept, weight);
    return update_.added_to(frozen.clone(), kept)
        .mul(gain)
        .sub(frozen)
        .add(frozen_product(x, weight));
  }

  at::Tensor merged(const at::Tensor& weight) const override {
    const auto gain = magnitude_.div(row_norms(weight));
    return update_.merged(weight).mul_(gain.unsqueeze(1));
  }

 private:
  /// ‖W + sBA‖² by row is ‖W‖² + Σ B∘(2s·WAᵀ + s²·BAAᵀ), so the dense update is
  /// never formed. As in the paper, no gradient flows through it. It is kept
  /// until A or B changes, which spares decoding and accumulation the work.
  const at::Tensor& row_norms(const at::Tensor& weight) const {
    const auto& [a, b, scale, dropout] = update_;
    const auto version = a._version() + b._version();
    if (version != norms_version_) {
      const at::NoGradGuard no_gradients;
      const auto mixed = weight.to(at::kFloat)
                             .mm(a.t())
                             .addmm_(b, a.mm(a.t()), 2 * scale, scale * scale);
      // A row of zeros, as pruning leaves, must not give 0 / 0.
      norms_ =
          mixed.mul_(b).sum(1).add_(frozen_squares_).clamp_min_(1e-24).sqrt_();
      norms_version_ = version;
    }
    return norms_;
  }

  LowRank update_;
  at::Tensor frozen_squares_;
  at::Tensor magnitude_;
  mutable at::Tensor norms_;
  mutable std::int64_t norms_version_ = -1;
};

}  // namespace

std::unique_ptr<Adapter> make_dora(const AdapterSite& site) {
  return std::make_unique<Dora>(site);
}

}  // namespace ablate
