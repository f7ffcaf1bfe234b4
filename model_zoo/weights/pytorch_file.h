#pragma once

#include "model_zoo/weights/safetensors.h"

namespace ablate {

/// The tensors of a pytorch_model.bin, in either of torch.save's containers,
/// mapped as read_safetensors does it. Nothing in the file is ever run. Throws
/// InputError if it holds anything but a dictionary of tensors.
NamedTensors read_pytorch_file(const std::filesystem::path& path);

}  // namespace ablate
