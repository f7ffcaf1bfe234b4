// LoRA+ (Hayou et al., 2024): LoRA in which B learns faster than A.

#include "model_zoo/adapters/lora.h"

namespace ablate {
namespace {

class LoraPlusKind final : public LoraKind {
 public:
  std::vector<std::string> options() const override {
    auto names = LoraKind::options();
    names.emplace_back("lr_ratio");
    return names;
  }

 protected:
  LowRankUpdate initial_update(const AdapterSite& site) const override {
    auto update = LoraKind::initial_update(site);
    site.parameters.back().rate_factor = site.options.lr_ratio;
    return update;
  }
};

}  // namespace

const AdapterKind& lora_plus_kind() {
  static const LoraPlusKind kind;
  return kind;
}

}  // namespace ablate
