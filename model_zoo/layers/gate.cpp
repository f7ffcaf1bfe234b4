#include "model_zoo/layers/gate.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "model_zoo/layers/gradient.h"
#include "model_zoo/layers/vectorised.h"

namespace ablate {

at::Tensor gated(Activation activation, const at::Tensor& gates,
                 const at::Tensor& up) {
  if (!is_vectorised(gates) || !gates.is_contiguous() || !up.is_contiguous()) {
    const bool silu = activation == Activation::kSilu;
    return (silu ? at::silu(gates) : at::gelu(gates, "tanh")).mul(up);
  }
  const auto y = at::empty_like(up);
  over_rows([&](auto loops, kernels::Block block, std::int64_t,
                auto... arrays) { loops.gate(block, activation, arrays...); },
            gates, up, y);
  return with_gradient(y, {gates, up}, [=](const at::Tensor& above) {
    std::vector below{at::empty_like(up), at::empty_like(up)};
    over_rows(
        [&](auto loops, kernels::Block block, std::int64_t, auto... arrays) {
          loops.gate_backward(block, activation, arrays...);
        },
        gates, up, above, below[0], below[1]);
    return below;
  });
}

}  // namespace ablate
