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
struct LowRank {
  explicit LowRank(const AdapterSite& site);

  /// Dropout acts only while gradients are recorded.
  bool drops() const;
  at::Tensor dropped(const at::Tensor& x) const;

  /// y + s·x·Aᵀ·Bᵀ in fp32, reusing y's memory.
  at::Tensor added_to(const at::Tensor& y, const at::Tensor& x) const;

  at::Tensor merged(const at::Tensor& weight) const;

  at::Tensor a;  // [rank, in]
  at::Tensor b;  // [out, rank]
  double scale;
  double dropout;
};

std::unique_ptr<Adapter> make_lora(const AdapterSite& site);
std::unique_ptr<Adapter> make_dora(const AdapterSite& site);

}  // namespace ablate
