

#include "model_zoo/adapters/low_rank.h"
#include "model_zoo/layers/products.h"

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
    if (!update_.drops()) return update_.product(x, weight, gain);
    // Dropout reaches only the difference from the frozen product.
    const auto kept = update_.dropped(x);
    const auto frozen = project(kept, weight);
    return update_.change(kept)
        .add(frozen)
        .mul(gain)
        .sub(frozen)
        .add(project(x, weight))
        .to(x.dtype());
  }

  at::Tensor merged(const at::Tensor& weight) const override {
    const auto gain = magnitude_.div(row_norms(weight));
    return update_.merged(weight).mul_(gain.unsqueeze(1));
  }

 private:
  /// As in the paper, no gradient flows through these. They are kept until A or
  /// B changes, which spares decoding and accumulation the work.
  const at::Tensor& row_norms(const at::Tensor& weight) const {
    if (update_.version() != norms_version_) {
      // A row of zeros, as pruning leaves, must not give 0 / 0.
      norms_ = update_.added_squares(weight)
                   .add_(frozen_squares_)
                   .clamp_min_(1e-24)
                   .sqrt_();
      norms_version_ = update_.version();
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
