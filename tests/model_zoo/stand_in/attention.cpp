// CUDA's two attention kernels, by the rules in ATen/native/transformers/cuda:
// flash_attn/flash_api.cpp, attention.cu, attention_backward.cu and
// mem_eff_attention/kernel_forward.h.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>

#include "tests/model_zoo/stand_in/operators.h"
#include "tests/model_zoo/stand_in/stand_in.h"

namespace ablate::testing {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int32_t>::max();

std::vector<std::int64_t> int32_values(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.scalar_type() == at::kInt && tensor.dim() == 1 &&
                  tensor.is_contiguous(),
              "lengths must be contiguous int32");
  const auto* first = tensor.const_data_ptr<std::int32_t>();
  return {first, first + tensor.numel()};
}

/// Sequences side by side, as [rows, heads, head size].
struct KernelAttention {
  at::Tensor query;
  at::Tensor key;
  at::Tensor value;
  at::Tensor query_starts;
  at::Tensor key_starts;
  at::Tensor key_counts;  // May be undefined.
  std::int64_t most_queries = 0;
  std::int64_t most_keys = 0;
  double scale = 0;
  /// The visible keys on each side of the diagonal, which ends in the lower
  /// right corner.
  std::int64_t left = kUnlimited;
  std::int64_t right = kUnlimited;
  double dropout = 0;
  std::int64_t seed = 0;  // Of the weights that are dropped.

  struct Sequence {
    std::int64_t first_query, queries, first_key, keys;
  };

  std::vector<Sequence> sequences() const {
    for (const auto& x : {query, key, value}) {
      const auto aligned = 16 / x.element_size();
      TORCH_CHECK(x.dim() == 3 && x.size(2) == query.size(2) &&
                      x.dtype() == query.dtype() && x.stride(2) == 1,
                  "the operands differ, or their last dimension has gaps");
      TORCH_CHECK(x.size(2) % aligned == 0 && x.stride(0) % aligned == 0 &&
                      x.stride(1) % aligned == 0 &&
                      x.storage_offset() % aligned == 0,
                  "an operand is not aligned");
    }
    TORCH_CHECK(key.sizes() == value.sizes(), "keys and values differ");
    const auto q = int32_values(query_starts);
    const auto k = int32_values(key_starts);
    const auto used = key_counts.defined() ? int32_values(key_counts) : k;
    TORCH_CHECK(q.size() > 1 && q.size() == k.size() &&
                    (!key_counts.defined() || used.size() + 1 == k.size()),
                "the lengths are of different numbers of sequences");
    // A GPU would not check the rest, but read or leave memory at random.
    TORCH_CHECK(q.front() == 0 && q.back() == query.size(0));
    std::vector<Sequence> all;
    for (size_t i = 0; i + 1 < q.size(); ++i) {
      const auto& one =
          all.emplace_back(q[i], q[i + 1] - q[i], k[i],
                           key_counts.defined() ? used[i] : k[i + 1] - k[i]);
      TORCH_CHECK(one.queries > 0 && one.queries <= most_queries);
      TORCH_CHECK(one.keys > 0 && one.keys <= most_keys);
      TORCH_CHECK(one.first_key >= 0 && k[i] + one.keys <= key.size(0));
    }
    return all;
  }

  /// fp32 [query heads, rows, head size]
  at::Tensor by_head(const at::Tensor& x, std::int64_t first,
                     std::int64_t count) const {
    return x.narrow(0, first, count)
        .to(at::kFloat)
        .repeat_interleave(query.size(1) / x.size(1), 1)
        .transpose(0, 1);
  }

  at::Tensor probabilities(const Sequence& one) const {
    const auto ahead = at::arange(one.keys).sub(
        at::arange(one.keys - one.queries, one.keys).unsqueeze(1));
    return by_head(query, one.first_query, one.queries)
        .bmm(by_head(key, one.first_key, one.keys).mT())
        .mul(scale)
        .masked_fill(ahead.gt(right).logical_or(ahead.lt(-left)), -INFINITY)
        .softmax(2);
  }

  /// What dropout multiplies the probabilities by.
  at::Tensor kept(const Sequence& one) const {
    return at::empty({query.size(1), one.queries, one.keys})
        .bernoulli_(1 - dropout,
                    at::detail::createCPUGenerator(seed + one.first_query))
        .div(1 - dropout);
  }

  /// The kernels multiply by what they have computed in the operands' type.
  at::Tensor rounded(const at::Tensor& x) const {
    return x.to(query.dtype()).to(at::kFloat);
  }

  at::Tensor forward(OperatorCall& call) const {
    auto output = at::empty(query.sizes(), query.options());
    call.bytes = 2 * bytes_of(query);
    for (const auto& one : sequences()) {
      *call.bytes += 2 * bytes_of(key.narrow(0, 0, one.keys));
      if (stand_in_options().dry) continue;
      output.narrow(0, one.first_query, one.queries)
          .copy_(rounded(probabilities(one).mul(kept(one)))
                     .bmm(by_head(value, one.first_key, one.keys))
                     .transpose(0, 1));
    }
    return output;
  }

  std::vector<at::Tensor> backward(const at::Tensor& grad_output,
                                   const at::Tensor& output) const {
    TORCH_CHECK(grad_output.dtype() == query.dtype() &&
                grad_output.sizes() == query.sizes());
    const auto all = sequences();
    TORCH_CHECK(all.front().first_key == 0 &&
                    all.back().first_key + all.back().keys == key.size(0),
                "some keys would be left without a gradient");
    std::vector grads{at::empty_like(query), at::empty_like(key),
                      at::empty_like(value)};
    if (stand_in_options().dry) return grads;
    for (const auto& one : all) {
      const auto of_queries = [&](const at::Tensor& x) {
        return by_head(x, one.first_query, one.queries);
      };
      const auto of_keys = [&](const at::Tensor& x) {
        return by_head(x, one.first_key, one.keys);
      };
      const auto give_keys = [&](const at::Tensor& to, const at::Tensor& x) {
        to.narrow(0, one.first_key, one.keys)
            .copy_(x.unflatten(0, {key.size(1), -1}).sum(1).transpose(0, 1));
      };
      const auto p = probabilities(one);
      const auto grad = of_queries(grad_output);
      const auto grad_scores =
          rounded(p.mul(grad.bmm(of_keys(value).mT())
                            .mul(kept(one))
                            .sub(grad.mul(of_queries(output)).sum(2, true))));
      grads[0]
          .narrow(0, one.first_query, one.queries)
          .copy_(grad_scores.bmm(of_keys(key)).mul(scale).transpose(0, 1));
      give_keys(grads[1], grad_scores.mT().bmm(of_queries(query)).mul(scale));
      give_keys(grads[2], rounded(p.mul(kept(one))).mT().bmm(grad));
    }
    return grads;
  }
};

double softmax_scale(const OperatorCall& call) {
  return call["scale"].toOptional<double>().value_or(
      1 / std::sqrt(call.tensor("query").size(-1)));
}

}  // namespace

std::vector<c10::IValue> flash_attention(OperatorCall& call) {
  const auto query = call.tensor("query");
  TORCH_CHECK(stand_in_options().ampere,
              "flash attention needs an Ampere GPU or a newer one");
  TORCH_CHECK(query.element_size() == 2, "flash attention needs 16 bits");
  TORCH_CHECK(query.size(-1) <= 256 &&
                  query.size(-2) % call.tensor("key").size(-2) == 0,
              "flash attention cannot take these heads");
  const auto unused = [] { return at::empty({0}); };
  // Only the test of whether the GPU has the kernel comes without lengths.
  if (!call.tensor("cum_seq_q").defined()) {
    TORCH_CHECK(query.dim() == 4 && !call.tensor("value").any().item<bool>());
    return {query.clone(), unused(), unused(), unused(), unused()};
  }
  KernelAttention kernel{
      query,
      call.tensor("key"),
      call.tensor("value"),
      call.tensor("cum_seq_q"),
      call.tensor("cum_seq_k"),
      call.has("seqused_k") ? call.tensor("seqused_k") : at::Tensor(),
      call["max_q"].toInt(),
      call["max_k"].toInt(),
      softmax_scale(call)};
  const auto side = [&](const char* name) {
    const auto size = call[name].toOptional<std::int64_t>().value_or(-1);
    return size < 0 ? kUnlimited : size;
  };
  kernel.left = side("window_size_left");
  kernel.right = call["is_causal"].toBool() ? 0 : side("window_size_right");
  kernel.dropout = call["dropout_p"].toDouble();
  if (call.has("grad_out")) {
    kernel.seed = call.tensor("rng_state").item<std::int64_t>();
    const auto grads =
        kernel.backward(call.tensor("grad_out"), call.tensor("out"));
    return {grads.begin(), grads.end()};
  }
  const auto seed = at::zeros({}, at::kLong);
  if (kernel.dropout > 0) seed.random_(kUnlimited);
  kernel.seed = seed.item<std::int64_t>();
  return {kernel.forward(call), at::empty({query.size(1), query.size(0)}), seed,
          unused(), unused()};
}

std::vector<c10::IValue> efficient_attention(OperatorCall& call) {
  const auto only_batch = [&](const char* name) {
    const auto x = call.tensor(name);
    TORCH_CHECK(x.dim() == 4 && x.size(0) == 1, "lengths need a batch of one");
    return x[0];
  };
  KernelAttention kernel{
      only_batch("query"),
      only_batch("key"),
      only_batch("value"),
      call.tensor("cu_seqlens_q"),
      call.tensor("cu_seqlens_k"),
      call.has("seqlen_k") ? call.tensor("seqlen_k") : at::Tensor(),
      call["max_seqlen_q"].toInt(),
      call["max_seqlen_k"].toInt(),
      softmax_scale(call)};
  TORCH_CHECK(kernel.query.size(1) == kernel.key.size(1),
              "this kernel cannot share heads");
  TORCH_CHECK(
      kernel.query.scalar_type() != at::kBFloat16 || stand_in_options().ampere,
      "there is no kernel for bf16");
  TORCH_CHECK(call["dropout_p"].toDouble() == 0,
              "with lengths, its two passes may drop different weights");
  const auto mask = call["custom_mask_type"].toInt();
  const auto window = call["window_size"].toOptional<std::int64_t>();
  TORCH_CHECK(mask == 2 || (mask == 0 && !window), "an unsupported mask");
  // There a lone query's heads become queries, and the window moves with them.
  TORCH_CHECK(!window || kernel.key.stride(1) != 0,
              "a window goes wrong with keys that are broadcast");
  TORCH_CHECK(!window || !call.has("grad_out_"),
              "the backward pass misplaces a window, as seen on an H100");
  TORCH_CHECK(!window || kernel.query.size(2) <= 128,
              "with a window, wide heads may add to memory that was not set");
  if (mask == 2) kernel.right = 0;
  if (window) kernel.left = *window - 1;
  if (call.has("grad_out_")) {
    TORCH_CHECK(call.tensor("logsumexp").numel() > 0 &&
                kernel.most_keys <= kernel.key.size(0) &&
                kernel.most_queries <= kernel.query.size(0));
    const auto grads =
        kernel.backward(only_batch("grad_out_"), only_batch("out"));
    return {grads[0].unsqueeze(0), grads[1].unsqueeze(0), grads[2].unsqueeze(0),
            at::Tensor()};
  }
  const auto totals = call["compute_log_sumexp"].toBool() ? 1 : 0;
  return {kernel.forward(call).unsqueeze(0),
          at::empty({kernel.query.size(1), totals * kernel.query.size(0)}),
          at::empty({}, at::kLong),
          at::empty({}, at::kLong),
          kernel.most_queries,
          kernel.most_keys};
}

}  // namespace ablate::testing
