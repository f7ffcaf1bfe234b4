#include "model_zoo/ops/attention.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "model_zoo/ops/attention_cuda.h"
#include "model_zoo/ops/attention_plain.h"
#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

/// The operands of the kernels, in fp32.
struct WideAttention {
  static at::Tensor wide(const at::Tensor& x) {
    const at::NoGradGuard unseen;
    const auto real = x.to(at::kFloat);
    const bool heads_are_dense =
        real.stride(2) == 1 && real.stride(1) == x.size(2);
    return heads_are_dense ? real : real.contiguous();
  }

  template <typename Number = float>
  static kernels::Rows<Number> rows(const at::Tensor& x, std::int64_t row,
                                    std::int64_t head) {
    return {x.data_ptr<float>() + (row * x.stride(0)) + (head * x.stride(1)),
            x.stride(0)};
  }

  /// Of a table like `bias`, from a head's entry for a distance of zero.
  template <typename Number = float>
  static kernels::Rows<Number> by_distance(const at::Tensor& x,
                                           std::int64_t head) {
    return x.defined() ? rows<Number>(x, head, x.size(1) / 2)
                       : kernels::Rows<Number>();
  }

  /// Calls `kernel` for each group and key head. A head stays with one thread,
  /// because groups add to the gradients of the keys that they share.
  template <typename Kernel>
  void for_heads(const Kernel& kernel) const {
    const auto sharing = queries.size(1) / keys.size(1);
    at::parallel_for(0, keys.size(1), 1, [&](auto first, auto end) {
      std::vector<float> space;
      for (const auto& group : attention_mask.groups()) {
        for (auto head = first; head < end; ++head) {
          const auto row = group.first_query;
          const kernels::HeadAttention one{
              .queries = std::ssize(group.positions),
              .positions = group.positions.data(),
              .spans = group.keys.data(),
              .sharing = sharing,
              .head_size = queries.size(2),
              .keys = group.key_count(),
              .behind = options.window - 1,
              .ahead = group.ahead(options.window),
              .scale = static_cast<float>(options.scale_for(queries.size(2))),
              .soft_cap = static_cast<float>(options.soft_cap),
              .dropout = static_cast<float>(options.dropout),
              .seed = static_cast<std::uint64_t>(seed) +
                      (head * sharing * queries.size(0)) + (row * sharing),
              .bias = by_distance<const float>(bias, head * sharing),
              .query = rows<const float>(queries, row, head * sharing),
              .key = rows<const float>(keys, 0, head),
              .value = rows<const float>(values, 0, head),
              .output = rows(output, row, head * sharing),
              .log_total = rows(log_totals, row, head * sharing)};
          with_loops([&](auto loops) {
            space.resize(
                std::max<size_t>(space.size(), loops.attention_space(one)));
            kernel(loops, one, row, head, space.data());
          });
        }
      }
    });
  }

  void forward() const {
    for_heads([](auto loops, const auto& one, auto /*row*/, auto /*head*/,
                 float* space) { loops.attend(one, space); });
  }

  std::vector<at::Tensor> backward(const at::Tensor& grad_output) const {
    std::vector grad_inputs{at::empty(queries.sizes()), at::zeros(keys.sizes()),
                            at::zeros(values.sizes())};
    const auto grad_bias =
        bias.defined() && bias.requires_grad()
            ? grad_inputs.emplace_back(at::zeros(bias.sizes()))
            : at::Tensor();
    for_heads(
        [&](auto loops, const auto& one, auto row, auto head, float* space) {
          loops.attend_backward(
              one,
              {rows<const float>(grad_output, row, head * one.sharing),
               rows(grad_inputs[0], row, head * one.sharing),
               rows(grad_inputs[1], 0, head), rows(grad_inputs[2], 0, head),
               by_distance(grad_bias, head * one.sharing)},
              space);
        });
    return grad_inputs;
  }

  const AttentionMask& attention_mask;
  const AttentionOptions& options;
  std::int64_t seed;
  at::Tensor queries;
  at::Tensor keys;
  at::Tensor values;
  at::Tensor bias;
  at::Tensor output;
  at::Tensor log_totals;
};

/// The bias at every distance that the mask has, so that kernels need no clamp.
at::Tensor whole_bias(const AttentionOptions& options,
                      const AttentionMask& attention_mask) {
  if (!options.bias.defined()) return {};
  const auto most = attention_mask.most_keys();
  return options.bias_at(at::arange(1 - most, most));
}

at::Tensor cpu_attention(
    const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
    const std::shared_ptr<const AttentionMask>& attention_mask,
    const AttentionOptions& options) {
  const auto log_totals = at::empty({queries.size(0), queries.size(1)});
  const auto bias = whole_bias(options, *attention_mask);
  // The backward pass finds the dropped weights again from this.
  const auto seed =
      options.dropout > 0
          ? at::empty({}, at::kLong).random_().item<std::int64_t>()
          : 0;
  const auto widened = [=](const at::Tensor& output) {
    const auto wide = WideAttention::wide;
    return WideAttention{
        *attention_mask, options,      seed, wide(queries),
        wide(keys),      wide(values), bias, wide(output.view(queries.sizes())),
        log_totals};
  };
  auto output = at::empty({queries.size(0), queries.size(1) * queries.size(2)});
  widened(output).forward();
  output = output.to(queries.dtype());
  std::vector inputs{queries, keys, values};
  if (bias.defined() && bias.requires_grad()) inputs.push_back(bias);
  return with_gradient(
      output, inputs,
      [widened, kept = output.detach()](const auto& grad_output) {
        const auto wide = widened(kept);
        return wide.backward(
            WideAttention::wide(grad_output.view(wide.queries.sizes())));
      });
}

}  // namespace

double AttentionOptions::scale_for(std::int64_t head_size) const {
  return scale.value_or(1 / std::sqrt(head_size));
}

at::Tensor AttentionOptions::bias_at(const at::Tensor& distances) const {
  const auto reach = bias.size(1) / 2;
  return bias
      .index_select(1, distances.clamp(-reach, reach).add(reach).flatten())
      .unflatten(1, distances.sizes());
}

at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& values,
                     const std::shared_ptr<const AttentionMask>& attention_mask,
                     const AttentionOptions& options) {
  // The kernels take the cap's slope from the score, which a bias would shift.
  const bool caps_and_biases = options.soft_cap > 0 && options.bias.defined();
  if (is_vectorised(queries) && !caps_and_biases) {
    return cpu_attention(queries, keys, values, attention_mask, options);
  }
  if (takes_cuda_forms(queries.device())) {
    return cuda_attention(queries, keys, values, *attention_mask, options);
  }
  return plain_attention(queries, keys, values, *attention_mask, options);
}

at::ScalarType attention_type(const at::Tensor& x) {
  const bool widens = is_gpu(x.device())
                          ? !multiplies_in(x.scalar_type(), x.device())
                          : is_vectorised(x);
  return widens ? at::kFloat : x.scalar_type();
}

bool attention_wants_consecutive_rows(at::Device device) {
  return takes_cuda_forms(device);
}

}  // namespace ablate
