#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>

namespace ablate {

/// x·Wᵀ for x [rows, in] and a frozen W [out, in].
at::Tensor frozen_product(const at::Tensor& x, const at::Tensor& weight);

/// A trainable change to a frozen projection.
class Adapter {
 public:
  virtual ~Adapter() = default;

  /// Stands in for frozen_product(x, weight), and answers in fp32.
  virtual at::Tensor product(const at::Tensor& x,
                             const at::Tensor& weight) const = 0;

  /// The weight whose plain product is the same.
  virtual at::Tensor merged(const at::Tensor& weight) const = 0;
};

class Linear {
 public:
  /// `name` is the module's path in transformers. `bias` may be undefined.
  Linear(std::string name, at::Tensor weight, at::Tensor bias)
      : name_(std::move(name)),
        weight_(std::move(weight)),
        bias_(std::move(bias)) {}

  at::Tensor operator()(const at::Tensor& x) const;

  const std::string& name() const { return name_; }
  const at::Tensor& weight() const { return weight_; }  // [out, in]

  void adapt(std::unique_ptr<Adapter> adapter) {
    adapter_ = std::move(adapter);
  }

  /// Folds the adapter into an fp32 weight. A 16-bit weight would round a small
  /// update away, so it keeps its adapter apart.
  void merge_if_exact();

 private:
  std::string name_;
  at::Tensor weight_;
  at::Tensor bias_;
  std::unique_ptr<Adapter> adapter_;
};

}  // namespace ablate
