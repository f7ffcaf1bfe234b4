// (IA)³ (Liu et al., 2022): a trainable vector rescales a projection's output,
// or its input if it ends a feed-forward block.

#include <ATen/ops/ones.h>

#include "model_zoo/adapters/adapter_kind.h"
#include "model_zoo/ops/products.h"

namespace ablate {
namespace {

/// Gains are fp32, since 16 bits would round away a small step from one.
at::Tensor rescaled(const at::Tensor& x, const at::Tensor& gains) {
  return x.mul(gains).to(x.scalar_type());
}

class InputGains final : public Adapter {
 public:
  explicit InputGains(at::Tensor gains) : gains_(std::move(gains)) {}

  at::Tensor product(const at::Tensor& x,
                     const FrozenWeight& weight) const override {
    return project(rescaled(x, gains_), weight);
  }
  at::Tensor merged(const FrozenWeight& weight) const override {
    return weight.dense().mul(gains_);
  }

 private:
  at::Tensor gains_;
};

class OutputGains final : public Adapter {
 public:
  explicit OutputGains(at::Tensor gains) : gains_(std::move(gains)) {}

  at::Tensor product(const at::Tensor& x,
                     const FrozenWeight& weight) const override {
    return rescaled(project(x, weight), gains_);
  }
  at::Tensor merged(const FrozenWeight& weight) const override {
    return weight.dense().mul(gains_.unsqueeze(1));
  }
  at::Tensor bias(const at::Tensor& frozen) const override {
    return frozen.mul(gains_);
  }

 private:
  at::Tensor gains_;
};

class Ia3Kind final : public AdapterKind {
 public:
  std::vector<std::string> options() const override {
    return {"feedforward_modules"};
  }

  /// The paper's. At LoRA's rate, the gains would hardly move.
  Json defaults() const override {
    return {{"lr", 3e-3}, {"targets", {"k", "v", "down"}}};
  }

  std::unique_ptr<Adapter> make(const AdapterSite& site) const override {
    const auto gains =
        site.add_parameter(".ia3_l", at::ones({width(site.shape)})).value;
    if (site.shape.feedforward) return std::make_unique<InputGains>(gains);
    return std::make_unique<OutputGains>(gains);
  }

  AdapterCost cost(const AdapterOptions& /*options*/,
                   ProjectionShape shape) const override {
    return {.parameters = width(shape), .other_kept_numbers = width(shape)};
  }

  /// PEFT keeps a gain as a matrix of one row or one column.
  PeftAdapter for_peft(const AdapterOptions& options,
                       NamedTensors saved) const override {
    const auto& feedforward = options.feedforward_modules;
    for (auto& [name, gains] : saved) {
      const auto path = name.substr(0, name.rfind('.'));
      gains = gains.unsqueeze(
          std::ranges::count(feedforward, within_layer(path)) > 0 ? 0 : 1);
    }
    Json config{{"peft_type", "IA3"},
                {"feedforward_modules", peft_pattern(feedforward)}};
    return {std::move(config), std::move(saved)};
  }

 private:
  static std::int64_t width(ProjectionShape shape) {
    return shape.feedforward ? shape.in : shape.out;
  }
};

}  // namespace

const AdapterKind& ia3_kind() {
  static const Ia3Kind kind;
  return kind;
}

}  // namespace ablate
