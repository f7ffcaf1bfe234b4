#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

namespace ablate {

/// Tokens as rows, with no padding, and the way that they attend to each other.
/// A model needs nothing else, whether it trains, reads a prompt or decodes.
class Batch {
 public:
  virtual ~Batch() = default;

  const at::Tensor& tokens() const { return tokens_; }        // [rows]
  const at::Tensor& positions() const { return positions_; }  // [rows]

  /// Of x [rows, ...], the rows whose output is wanted. Only keys and values
  /// are needed of the others in the last layer.
  virtual at::Tensor wanted(const at::Tensor& x) const = 0;

  /// Takes [rows, heads, head size] and gives [rows, heads × head size]. In the
  /// last layer, the queries and the result have only the wanted rows.
  virtual at::Tensor attend(size_t layer, bool last, const at::Tensor& queries,
                            const at::Tensor& keys,
                            const at::Tensor& values) = 0;

 protected:
  void set_rows(const std::vector<std::int64_t>& tokens,
                const std::vector<std::int64_t>& positions, at::Device device);

 private:
  at::Tensor tokens_;
  at::Tensor positions_;
};

at::Tensor index_tensor(at::IntArrayRef values, at::Device device);

/// Scaled dot-product attention over [rows, heads, head size], where key heads
/// may be shared by groups of query heads. `visible` is [queries, keys];
/// without it, a single query sees every key and several are causal.
at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& values, const at::Tensor& visible = {});

}  // namespace ablate
