#include "model_zoo/adapters/low_rank.h"

namespace ablate {
namespace {

class Lora final : public Adapter {
 public:
  explicit Lora(const AdapterSite& site) : update_(site) {}

  at::Tensor product(const at::Tensor& x,
                     const at::Tensor& weight) const override {
    return update_.added_to(frozen_product(x, weight), update_.dropped(x));
  }

  at::Tensor merged(const at::Tensor& weight) const override {
    return update_.merged(weight);
  }

 private:
  LowRank update_;
};

}  // namespace

std::unique_ptr<Adapter> make_lora(const AdapterSite& site) {
  return std::make_unique<Lora>(site);
}

}  // namespace ablate
