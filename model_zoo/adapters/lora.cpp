#include "model_zoo/adapters/low_rank.h"
#include "model_zoo/layers/products.h"

namespace ablate {
namespace {

class Lora final : public Adapter {
 public:
  explicit Lora(const AdapterSite& site) : update_(site) {}

  at::Tensor product(const at::Tensor& x,
                     const at::Tensor& weight) const override {
    if (!update_.drops()) return update_.product(x, weight);
    return update_.change(update_.dropped(x))
        .add(project(x, weight))
        .to(x.dtype());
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
