#include "model_zoo/weights/weights.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model_zoo/hub/model_source.h"
#include "schema/errors.h"

namespace ablate {

Weights::Weights(const std::filesystem::path& folder,
                 const Placement& placement)
    : folder_(folder), placement_(placement) {
  for (const auto& name : weight_file_names(folder)) {
    tensors_.merge(read_safetensors(folder / name).tensors);
  }
}

std::int64_t Weights::stored_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [name, tensor] : tensors_) {
    bytes += tensor.numel() * tensor.element_size();
  }
  return bytes;
}

c10::ScalarType Weights::stored_type() const {
  const auto largest = std::ranges::max_element(
      tensors_, {}, [](const auto& named) { return named.second.numel(); });
  return largest == tensors_.end() ? at::kFloat : largest->second.scalar_type();
}

at::Tensor Weights::get(const std::string& name, at::IntArrayRef shape) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    throw InputError(fmt::format("the checkpoint in {} has no tensor {}",
                                 folder_.string(), name));
  }
  const auto& tensor = found->second;
  if (tensor.sizes() != shape || !tensor.is_floating_point()) {
    throw InputError(fmt::format(
        "{} in {} is {} {}, but config.json describes real numbers in {}", name,
        folder_.string(), c10::toString(tensor.scalar_type()),
        tensor.sizes().vec(), shape.vec()));
  }
  return tensor.to(placement_.device, placement_.type);
}

}  // namespace ablate
