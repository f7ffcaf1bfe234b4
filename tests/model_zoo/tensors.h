#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include <functional>

#include "model_zoo/adapters/adapters.h"
#include "model_zoo/families/family.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {

/// Tests run side by side, one to a core.
inline const bool kSingleThreaded = (at::set_num_threads(1), true);

/// NaN if either has one, which fails every comparison with a bound.
inline double largest_difference(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(a.sizes() == b.sizes(), a.sizes(), " is not ", b.sizes());
  return a.cpu().to(at::kDouble).sub(b.cpu()).abs().max().item<double>();
}

inline double relative_difference(const at::Tensor& a,
                                  const at::Tensor& reference) {
  return largest_difference(a, reference) /
         reference.abs().max().item<double>();
}

inline AdapterOptions on_every_module(const std::filesystem::path& folder,
                                      AdapterOptions options) {
  for (const auto& half : {std::optional(read_architecture(folder)),
                           read_encoder_architecture(folder)}) {
    for (const auto& module : half.value_or(Architecture()).modules) {
      if (std::ranges::count(options.modules, module.name) == 0)
        options.modules.push_back(module.name);
    }
  }
  return options;
}

inline void edit_weights(const std::filesystem::path& folder,
                         const std::function<void(NamedTensors&)>& edit) {
  auto file = read_safetensors(folder / "model.safetensors");
  for (auto& [name, tensor] : file.tensors) tensor = tensor.clone();
  edit(file.tensors);
  write_safetensors(folder / "model.safetensors", file);
}

}  // namespace ablate::testing
