#include "model_zoo/layers/batch.h"

#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/tensor.h>

#include "model_zoo/weights/precision.h"

namespace ablate {

void Batch::set_rows(const std::vector<std::int64_t>& tokens,
                     const std::vector<std::int64_t>& positions,
                     at::Device device) {
  tokens_ = index_tensor(tokens, device);
  positions_ = index_tensor(positions, device);
}

at::Tensor index_tensor(at::IntArrayRef values, at::Device device) {
  return at::tensor(values, at::kLong).to(device);
}

at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& values, const at::Tensor& visible) {
  const auto type = queries.scalar_type();
  const bool widen = is_emulated({type, queries.device()});
  const auto by_head = [&](const at::Tensor& x) {
    return x.to(widen ? at::kFloat : type).unsqueeze(0).transpose(1, 2);
  };
  const auto rows = queries.size(0);
  const auto mask = visible.defined() ? std::optional(visible) : std::nullopt;
  return at::scaled_dot_product_attention(
             by_head(queries), by_head(keys), by_head(values), mask,
             /*dropout_p=*/0, /*is_causal=*/!mask && rows > 1,
             /*scale=*/std::nullopt,
             /*enable_gqa=*/queries.size(1) != keys.size(1))
      .transpose(1, 2)
      .reshape({rows, -1})
      .to(type);
}

}  // namespace ablate
