// Rank-stabilised LoRA (Kalajdzievski, 2023): the scale is alpha / √rank.

#include <cmath>

#include "model_zoo/adapters/lora.h"

namespace ablate {
namespace {

class RsLoraKind final : public LoraKind {
 public:
  /// An alpha that grew with the rank would undo the method.
  Json defaults() const override { return {{"alpha", 16}}; }

  PeftAdapter for_peft(const AdapterOptions& options,
                       NamedTensors saved) const override {
    auto adapter = LoraKind::for_peft(options, std::move(saved));
    adapter.config["use_rslora"] = true;
    return adapter;
  }

 protected:
  double scale(const AdapterOptions& options) const override {
    return options.alpha / std::sqrt(options.rank);
  }
};

}  // namespace

const AdapterKind& rslora_kind() {
  static const RsLoraKind kind;
  return kind;
}

}  // namespace ablate
