#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model_zoo/ops/low_rank.h"

namespace ablate {

/// A trainable change to a frozen projection.
class Adapter {
 public:
  virtual ~Adapter() = default;

  /// Stands in for project(x, weight).
  virtual at::Tensor product(const at::Tensor& x,
                             const FrozenWeight& weight) const = 0;

  /// The fp32 weight whose plain product is the same.
  virtual at::Tensor merged(const FrozenWeight& weight) const = 0;

  /// Stands in for the module's bias.
  virtual at::Tensor bias(const at::Tensor& frozen) const { return frozen; }

  /// If product() is just this update's at present, it may be computed along
  /// with others.
  virtual const LowRankUpdate* low_rank_update() const { return nullptr; }
};

class Linear {
 public:
  /// `name` is the module's path in transformers. `bias` may be undefined.
  /// `matrix` is [out, in], or [in, out] if it is `transposed`.
  Linear(std::string name, at::Tensor matrix, at::Tensor bias,
         bool transposed = false)
      : name_(std::move(name)),
        matrix_(std::move(matrix)),
        bias_(std::move(bias)),
        transposed_(transposed),
        type_(matrix_.scalar_type()) {}

  /// The type of activations, where the matrix is held in another.
  void compute_in(at::ScalarType type) { type_ = type; }

  /// From now on, products read a copy in four bits, and not the matrix.
  void quantize(at::Device device);

  at::Tensor operator()(const at::Tensor& x) const;

  /// Each one's output for x, with less work than one by one.
  static std::vector<at::Tensor> all(const at::Tensor& x,
                                     const std::vector<const Linear*>& linears);

  /// activation(gate(x)) ∘ up(x), likewise.
  static at::Tensor gated(Activation activation, const at::Tensor& x,
                          const Linear& gate, const Linear& up);

  /// residual + its output, where that is the last that a layer computes.
  at::Tensor layer_output(const at::Tensor& residual,
                          const at::Tensor& x) const;

  const std::string& name() const { return name_; }
  bool is_transposed() const { return transposed_; }

  FrozenWeight weight() const {
    return quantized_ ? *quantized_ : unquantized_weight();
  }
  /// [out, in]. If it was quantised since, it may be on another device.
  at::Tensor unquantized_weight() const {
    return transposed_ ? matrix_.t() : matrix_;
  }
  const at::Tensor& bias() const { return bias_; }

  /// Freezes `replacement` [out, in] instead, quantised if the last one was.
  void replace_weight(const at::Tensor& replacement);

  /// With the adapter, if there is one, folded in. They are fp32, because 16
  /// bits would round a small update away.
  at::Tensor merged_weight() const;
  at::Tensor merged_bias() const;

  void adapt(std::unique_ptr<Adapter> adapter) {
    adapter_ = std::move(adapter);
  }

  /// Null if it had none.
  std::unique_ptr<Adapter> take_adapter() { return std::move(adapter_); }

  /// For inference, folds the adapter into a weight that is fp32 already. A
  /// smaller one keeps it apart, and so stays small.
  void merge_if_exact();

 private:
  const LowRankUpdate* low_rank_update() const {
    return adapter_ ? adapter_->low_rank_update() : nullptr;
  }
  at::Tensor biased(const at::Tensor& y) const;

  std::string name_;
  at::Tensor matrix_;
  at::Tensor bias_;
  bool transposed_;
  at::ScalarType type_;
  std::optional<FrozenWeight> quantized_;
  std::unique_ptr<Adapter> adapter_;
};

}  // namespace ablate
