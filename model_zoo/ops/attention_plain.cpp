#include "model_zoo/ops/attention_plain.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

namespace ablate {
namespace {

at::Tensor dense_operand(const at::Tensor& x) {
  return x.to(is_gpu(x.device()) ? attention_type(x) : at::kFloat);
}

/// A GPU's lean kernel takes a mask, or shared heads, but not both.
at::Tensor keys_of_each_head(const at::Tensor& x, const at::Tensor& rows,
                             std::int64_t heads) {
  const auto chosen = x.index_select(0, rows);
  return dense_operand(heads == x.size(1)
                           ? chosen
                           : chosen.repeat_interleave(heads / x.size(1), 1));
}

/// Over [groups, heads, rows, head size].
at::Tensor dense_attention(const at::Tensor& queries, const at::Tensor& keys,
                           const at::Tensor& values,
                           const AttentionMask::Dense& dense,
                           const AttentionOptions& options) {
  const double scale = options.scale_for(queries.size(3));
  auto mask = dense.visible;
  if (options.bias.defined()) {
    const auto bias = options.bias_at(dense.distances).transpose(0, 1);
    mask = bias.where(*mask, -INFINITY).to(queries.dtype());
  }
  if (options.soft_cap == 0) {
    return at::scaled_dot_product_attention(
        queries, keys, values, mask, options.dropout, dense.causal, scale);
  }
  const auto scores = queries.matmul(keys.mT())
                          .to(at::kFloat)
                          .mul(scale / options.soft_cap)
                          .tanh()
                          .mul(options.soft_cap);
  const auto masked = options.bias.defined() ? scores.add(*mask)
                                             : scores.where(*mask, -INFINITY);
  return at::dropout(masked.softmax(3), options.dropout, /*train=*/true)
      .to(values.dtype())
      .matmul(values);
}

}  // namespace

at::Tensor plain_attention(const at::Tensor& queries, const at::Tensor& keys,
                           const at::Tensor& values,
                           const AttentionMask& attention_mask,
                           const AttentionOptions& options) {
  const auto& masks = attention_mask.masks(
      options.window,
      /*spelled_out=*/options.bias.defined() || options.soft_cap > 0,
      queries.device());
  // One split of each, because every slice would get a full-size gradient.
  const auto by_group = [](const at::Tensor& x, at::IntArrayRef counts) {
    return x.unsqueeze(0).transpose(1, 2).split_with_sizes(counts, 2);
  };
  const auto visible_keys = [&](const at::Tensor& x) {
    return by_group(keys_of_each_head(x, masks.key_rows, queries.size(1)),
                    masks.key_counts);
  };
  const auto query_groups =
      by_group(dense_operand(queries), masks.query_counts);
  const auto key_groups = visible_keys(keys);
  const auto value_groups = visible_keys(values);
  std::vector<at::Tensor> results;
  results.reserve(query_groups.size());
  for (size_t i = 0; i < query_groups.size(); ++i) {
    results.push_back(dense_attention(query_groups[i], key_groups[i],
                                      value_groups[i], masks.groups[i], options)
                          .transpose(1, 2));
  }
  return at::cat(results, 1).view({queries.size(0), -1}).to(queries.dtype());
}

at::Tensor padded_attention(const at::Tensor& queries, const at::Tensor& keys,
                            const at::Tensor& values,
                            const AttentionMask& attention_mask,
                            const AttentionOptions& options) {
  const auto& padded = attention_mask.padded(options.window, queries.device());
  const auto by_group = [&](const at::Tensor& x) {
    return x.unflatten(0, {std::ssize(attention_mask.groups()), -1})
        .transpose(1, 2);
  };
  const auto visible_keys = [&](const at::Tensor& x) {
    return by_group(keys_of_each_head(x, padded.key_rows, queries.size(1)));
  };
  return dense_attention(
             by_group(
                 dense_operand(queries.index_select(0, padded.query_rows))),
             visible_keys(keys), visible_keys(values), padded.all, options)
      .transpose(1, 2)
      .reshape({padded.query_rows.size(0), -1})
      .index_select(0, padded.real_rows)
      .to(queries.dtype());
}

}  // namespace ablate
