#include "model_zoo/weights/weights.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model_zoo/hub/model_source.h"
#include "model_zoo/weights/mapped_file.h"
#include "model_zoo/weights/pytorch_file.h"
#include "schema/errors.h"

namespace ablate {

Weights::Weights(const std::filesystem::path& source,
                 const Placement& placement)
    : source_(source), placement_(placement) {
  if (!std::filesystem::is_directory(source)) {
    stored_ = read_safetensors(source).tensors;
    return;
  }
  for (const auto& name : weight_file_names(source)) {
    stored_.merge(name.ends_with(".bin")
                      ? read_pytorch_file(source / name)
                      : read_safetensors(source / name).tensors);
  }
}

at::Tensor Weights::get(const std::string& name, at::IntArrayRef shape) {
  const auto found = stored_.find(name);
  if (found == stored_.end()) {
    throw InputError(fmt::format("the checkpoint in {} has no tensor {}",
                                 source_.string(), name));
  }
  const auto& stored = found->second;
  if (stored.sizes() != shape || !stored.is_floating_point()) {
    throw InputError(fmt::format(
        "{} in {} is {} {}, but config.json describes real numbers in {}", name,
        source_.string(), c10::toString(stored.scalar_type()),
        stored.sizes().vec(), shape.vec()));
  }
  auto& given = given_[name];
  if (!given.defined()) {
    const auto address =
        reinterpret_cast<std::uintptr_t>(stored.const_data_ptr());
    given =
        stored
            .to(placement_.device, held_type(stored.scalar_type(), placement_),
                /*non_blocking=*/false,
                /*copy=*/address % stored.element_size() != 0)
            .contiguous()
            .variable_data();
    release_pages(stored);
  }
  return given;
}

Parameters Weights::unfreeze() {
  Parameters parameters;
  for (const auto& [name, given] : given_) {
    const auto& stored = stored_.at(name);
    given.set_data(stored.to(placement_.device, at::kFloat,
                             /*non_blocking=*/false, /*copy=*/true,
                             at::MemoryFormat::Contiguous));
    release_pages(stored);
    parameters.push_back({name, given.requires_grad_()});
  }
  return parameters;
}

std::int64_t Weights::stored_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [name, tensor] : stored_) {
    bytes += tensor.numel() * tensor.element_size();
  }
  return bytes;
}

c10::ScalarType Weights::stored_type() const {
  const auto largest = std::ranges::max_element(
      stored_, {}, [](const auto& named) { return named.second.numel(); });
  return largest == stored_.end() ? at::kFloat : largest->second.scalar_type();
}

c10::ScalarType held_type(c10::ScalarType stored, const Placement& placement) {
  const bool widened_in_use = placement.device.is_cpu() &&
                              placement.type == at::kFloat &&
                              (stored == at::kBFloat16 || stored == at::kHalf);
  return widened_in_use ? stored : placement.type;
}

}  // namespace ablate
