#include "model_zoo/layers/norms.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/layer_norm.h>

#include "model_zoo/layers/gradient.h"
#include "model_zoo/layers/vectorised.h"

namespace ablate {

at::Tensor RmsNorm::operator()(const at::Tensor& x) const {
  const auto type = x.scalar_type();
  const auto wide_weight = weight.to(type).to(at::kFloat);
  const auto gain = offset ? wide_weight.add(1) : wide_weight;
  if (!is_vectorised(x) || gain.requires_grad()) {
    const auto wide = x.to(at::kFloat);
    const auto normed =
        wide.mul(wide.square().mean(-1, true).add(epsilon).rsqrt());
    return offset ? normed.mul(gain).to(type)
                  : normed.to(type).mul(weight.to(type));
  }

  const kernels::Norming norming{gain.const_data_ptr<float>(),
                                 static_cast<float>(epsilon), !offset};
  const auto dense = x.contiguous();
  const auto y = at::empty_like(dense);
  over_rows([&](auto loops, kernels::Block block, std::int64_t,
                auto... arrays) { loops.rms_norm(block, norming, arrays...); },
            dense, y);
  // `gain` keeps alive what `norming` points to.
  return with_gradient(y, {x}, [dense, norming, gain](const at::Tensor& above) {
    const auto below = at::empty_like(dense);
    over_rows(
        [&](auto loops, kernels::Block block, std::int64_t, auto... arrays) {
          loops.rms_norm_backward(block, norming, arrays...);
        },
        dense, above, below);
    return std::vector{below};
  });
}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  const auto type = x.scalar_type();
  return at::layer_norm(x, gain.sizes(), gain.to(type), bias.to(type), epsilon);
}

}  // namespace ablate
