// DoRA (Liu et al., 2024): LoRA whose rows are rescaled to a trainable length.

#include "model_zoo/adapters/lora.h"
#include "model_zoo/ops/products.h"

namespace ablate {
namespace {

class Dora final : public Lora {
 public:
  Dora(LowRankUpdate initial, const AdapterSite& site)
      : Lora(std::move(initial), site.options.dropout) {
    const auto squares =
        site.linear.weight().dense().to(at::kFloat).square().sum(1);
    update.rescale_rows(
        site.add_parameter(".lora_magnitude_vector", squares.sqrt()).value,
        squares);
  }

 protected:
  /// Dropout reaches only the difference from the frozen product.
  at::Tensor product_with_dropout(const at::Tensor& x, const at::Tensor& kept,
                                  const FrozenWeight& weight) const override {
    const auto gain = update.gain(weight);
    const auto frozen = project(kept, weight);
    return update.change(kept).add(frozen).mul(gain).sub(frozen).add(
        project(x, weight));
  }
};

class DoraKind final : public LoraKind {
 public:
  std::unique_ptr<Adapter> make(const AdapterSite& site) const override {
    return std::make_unique<Dora>(initial_update(site), site);
  }

  AdapterCost cost(const AdapterOptions& options,
                   ProjectionShape shape) const override {
    auto cost = LoraKind::cost(options, shape);
    cost.parameters += shape.out;
    cost.keeps_output = true;
    return cost;
  }

  PeftAdapter for_peft(const AdapterOptions& options,
                       NamedTensors saved) const override {
    auto adapter = LoraKind::for_peft(options, std::move(saved));
    adapter.config["use_dora"] = true;
    return adapter;
  }
};

}  // namespace

const AdapterKind& dora_kind() {
  static const DoraKind kind;
  return kind;
}

}  // namespace ablate
