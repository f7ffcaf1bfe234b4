#pragma once

// LoRA (Hu et al., 2021), which the other low-rank adapters build on.

#include "model_zoo/adapters/adapter_kind.h"

namespace ablate {

constexpr auto kLoraA = ".lora_A.weight";
constexpr auto kLoraB = ".lora_B.weight";

class Lora : public Adapter {
 public:
  Lora(LowRankUpdate initial, double dropout)
      : update(std::move(initial)), dropout_(dropout) {}

  at::Tensor product(const at::Tensor& x,
                     const FrozenWeight& weight) const override;
  at::Tensor merged(const FrozenWeight& weight) const override {
    return update.merged(weight);
  }

  /// Null while dropout acts, which it does only while gradients are recorded.
  const LowRankUpdate* low_rank_update() const override;

 protected:
  /// `kept` is what dropout left of x.
  virtual at::Tensor product_with_dropout(const at::Tensor& x,
                                          const at::Tensor& kept,
                                          const FrozenWeight& weight) const;

  LowRankUpdate update;

 private:
  double dropout_;
};

class LoraKind : public AdapterKind {
 public:
  std::vector<std::string> options() const override {
    return {"rank", "alpha", "dropout"};
  }
  bool shares_frozen_product() const override { return !replaces_weights(); }
  std::unique_ptr<Adapter> make(const AdapterSite& site) const override;
  AdapterCost cost(const AdapterOptions& options,
                   ProjectionShape shape) const override;
  PeftAdapter for_peft(const AdapterOptions& options,
                       NamedTensors saved) const override;

 protected:
  virtual double scale(const AdapterOptions& options) const {
    return options.alpha / static_cast<double>(options.rank);
  }

  /// Adds the parameters A, at random, and then B, at zero.
  virtual LowRankUpdate initial_update(const AdapterSite& site) const;
};

}  // namespace ablate
