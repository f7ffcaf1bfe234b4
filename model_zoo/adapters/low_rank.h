#pragma once

#include <ATen/core/Generator.h>

#include "model_zoo/adapters/adapters.h"

namespace ablate {

/// All that an adapter is made from.
struct AdapterSite {
  const Linear& linear;
  const AdapterOptions& options;
  double boost;  // The rate factor of B and of vectors.
  const at::Generator& random;
  Parameters& parameters;

  /// Makes `initial` trainable, on the module's device.
  at::Tensor add_parameter(const std::string& suffix, const at::Tensor& initial,
                           double rate_factor) const;
};

/// The update s·B·A.
class LowRank {
 public:
  explicit LowRank(const AdapterSite& site);

  /// Dropout acts only while gradients are recorded.
  bool drops() const;
  at::Tensor dropped(const at::Tensor& x) const;

  /// x·(W + s·B·A)ᵀ in the type of x, with each column times its `gain`, if
  /// that is defined.
  at::Tensor product(const at::Tensor& x, const at::Tensor& weight,
                     const at::Tensor& gain = {}) const;

  /// s·x·Aᵀ·Bᵀ alone, in fp32.
  at::Tensor change(const at::Tensor& x) const;

  at::Tensor merged(const at::Tensor& weight) const;

  /// What the update adds to the squared length of each row of W.
  at::Tensor added_squares(const at::Tensor& weight) const;

  /// Rises whenever A or B changes.
  std::int64_t version() const { return a_._version() + b_._version(); }

 private:
  /// s·Bᵀ, dense. Kept until B changes.
  const at::Tensor& scaled_b() const;

  double scale_;
  double dropout_;
  at::Tensor a_;  // [rank, in]
  at::Tensor b_;  // [out, rank]
  mutable at::Tensor scaled_b_;
  mutable std::int64_t scaled_version_ = -1;
};

std::unique_ptr<Adapter> make_lora(const AdapterSite& site);
std::unique_ptr<Adapter> make_dora(const AdapterSite& site);

}  // namespace ablate
