#include "model_zoo/ops/attention_cuda.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_efficient_attention_backward.h>
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/_flash_attention_backward.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/stack.h>

#include "model_zoo/ops/attention_plain.h"
#include "model_zoo/ops/gradient.h"

namespace ablate {
namespace {

/// Both kernels read heads in vectors of up to this many numbers.
constexpr std::int64_t kHeadMultiple = 8;

/// The memory-efficient kernel's names for its masks.
constexpr std::int64_t kNoMask = 0;
constexpr std::int64_t kCausalFromBottomRight = 2;

/// Groups that padding would enlarge more than this are computed one by one.
constexpr double kMostPadding = 4;

std::int64_t head_padding(std::int64_t size) {
  return (kHeadMultiple - (size % kHeadMultiple)) % kHeadMultiple;
}

bool suits_flash(const at::Tensor& queries) {
  // Some GPUs have no backward pass for the sizes in between.
  const auto size = queries.size(2) + head_padding(queries.size(2));
  return gpu_at(queries.device()).has_flash_attention &&
         attention_type(queries) != at::kFloat && (size <= 192 || size == 256);
}

/// libtorch gives neither kernel a soft cap, nor a bias for rows of several
/// lengths. The memory-efficient one has a window only behind the query, and
/// some releases drop other weights in its backward pass than in its forward.
bool has_kernel(const at::Tensor& queries, const at::Tensor& keys,
                const AttentionMask& attention_mask,
                const AttentionOptions& options, bool trained) {
  if (options.soft_cap > 0 || options.bias.defined()) return false;
  if (suits_flash(queries)) return true;
  if (options.dropout > 0) return false;
  if (!attention_mask.segments(options.window, keys, trained).window) {
    return true;
  }
  // Its backward pass misplaces a window if there are more keys than queries,
  // and for wider heads its forward pass can add to memory that it never set.
  constexpr std::int64_t kWidestHead = 128;
  return !attention_mask.is_bidirectional() && !trained &&
         queries.size(2) <= kWidestHead;
}

/// One call's operands, each [rows, heads, head size].
struct VariableLength {
  at::Tensor queries;
  at::Tensor keys;
  at::Tensor values;
  AttentionMask::Segments segments;
  double scale = 0;
  double dropout = 0;  // Only for flash attention.

  at::Tensor flash() const {
    // Its window is the keys to each side of the query's own.
    std::optional<std::int64_t> left;
    std::optional<std::int64_t> right;
    if (segments.window) {
      left = *segments.window - 1;
      right = segments.causal ? 0 : *left;
    }
    const auto results = at::_flash_attention_forward(
        queries.detach(), keys.detach(), values.detach(), segments.query_starts,
        segments.key_starts, segments.most_queries, segments.most_keys, dropout,
        segments.causal, /*return_debug_mask=*/false, scale, left, right,
        segments.key_counts);
    return with_gradient(
        std::get<0>(results).detach(), {queries, keys, values},
        [=, *this](const at::Tensor& grad_output) {
          const auto& [output, log_totals, random, unused, mask] = results;
          const auto [grad_queries, grad_keys, grad_values] =
              at::_flash_attention_backward(
                  grad_output, queries, keys, values, output, log_totals,
                  segments.query_starts, segments.key_starts,
                  segments.most_queries, segments.most_keys, dropout,
                  segments.causal, random, unused, scale, left, right);
          return std::vector{grad_queries, grad_keys, grad_values};
        });
  }

  /// Needs as many key heads as query heads.
  at::Tensor efficient(bool trained) const {
    const auto batch = [](const at::Tensor& x) {
      return x.detach().unsqueeze(0);
    };
    const auto mask = segments.causal ? kCausalFromBottomRight : kNoMask;
    const auto results = at::_efficient_attention_forward(
        batch(queries), batch(keys), batch(values), /*bias=*/{},
        segments.query_starts, segments.key_starts, segments.most_queries,
        segments.most_keys, /*dropout_p=*/0, mask,
        /*compute_log_sumexp=*/trained, scale, segments.key_counts,
        segments.window);
    return with_gradient(
        std::get<0>(results)[0].detach(), {queries, keys, values},
        [=, *this](const at::Tensor& grad_output) {
          const auto [grad_queries, grad_keys, grad_values, grad_bias] =
              at::_efficient_attention_backward(
                  batch(grad_output), batch(queries), batch(keys),
                  batch(values), /*bias=*/{}, std::get<0>(results),
                  segments.query_starts, segments.key_starts,
                  segments.most_queries, segments.most_keys,
                  std::get<1>(results), /*dropout_p=*/0, std::get<2>(results),
                  std::get<3>(results), mask, /*bias_requires_grad=*/false,
                  scale);
          return std::vector{grad_queries[0], grad_keys[0], grad_values[0]};
        });
  }

  at::Tensor efficient_with_shared_heads(bool trained) const {
    const auto sharing = queries.size(1) / keys.size(1);
    if (sharing == 1) return efficient(trained);
    auto call = *this;
    if (trained) {
      call.keys = keys.repeat_interleave(sharing, 1);
      call.values = values.repeat_interleave(sharing, 1);
      return call.efficient(trained);
    }
    // A cache is too large to repeat.
    const auto grouped = queries.unflatten(1, {-1, sharing});
    if (!segments.causal) {
      // Without a mask, the heads that share keys may as well be more queries.
      call.queries = grouped.transpose(1, 2).flatten(0, 1);
      call.segments.query_starts = segments.query_starts.mul(sharing);
      call.segments.most_queries *= sharing;
      return call.efficient(trained)
          .unflatten(0, {-1, sharing})
          .transpose(1, 2)
          .flatten(1, 2);
    }
    std::vector<at::Tensor> parts;
    if (segments.window) {
      // Some releases of the kernel misplace a window if a stride is zero.
      for (const auto& part : grouped.unbind(2)) {
        call.queries = part;
        parts.push_back(call.efficient(trained));
      }
      return at::stack(parts, 2).flatten(1, 2);
    }
    // One call for each key head, which a stride of zero shares.
    for (std::int64_t head = 0; head < keys.size(1); ++head) {
      call.queries = grouped.select(1, head);
      call.keys = keys.narrow(1, head, 1).expand({-1, sharing, -1});
      call.values = values.narrow(1, head, 1).expand({-1, sharing, -1});
      parts.push_back(call.efficient(trained));
    }
    return at::cat(parts, 1);
  }
};

}  // namespace

at::Tensor cuda_attention(const at::Tensor& queries, const at::Tensor& keys,
                          const at::Tensor& values,
                          const AttentionMask& attention_mask,
                          const AttentionOptions& options) {
  const bool trained = at::GradMode::is_enabled() &&
                       (queries.requires_grad() || keys.requires_grad() ||
                        values.requires_grad());
  if (!has_kernel(queries, keys, attention_mask, options, trained)) {
    const auto form = attention_mask.padding_factor() <= kMostPadding
                          ? padded_attention
                          : plain_attention;
    return form(queries, keys, values, attention_mask, options);
  }
  const auto& segments = attention_mask.segments(options.window, keys, trained);
  const auto size = queries.size(2);
  const auto padding = head_padding(size);
  const auto operand = [&](const at::Tensor& x) {
    const auto typed = x.to(attention_type(queries));
    return padding == 0 ? typed : at::constant_pad_nd(typed, {0, padding});
  };
  const auto visible_keys = [&](const at::Tensor& x) {
    return operand(segments.gather ? (*segments.gather)(x) : x);
  };
  const VariableLength call{
      operand(queries),        visible_keys(keys),
      visible_keys(values),    AttentionMask::Segments(segments),
      options.scale_for(size), options.dropout};
  auto output = suits_flash(queries)
                    ? call.flash()
                    : call.efficient_with_shared_heads(trained);
  if (padding > 0) output = output.narrow(2, 0, size);
  return output.flatten(1).to(queries.dtype());
}

}  // namespace ablate
