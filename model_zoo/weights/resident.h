#pragma once

// A checkpoint's weights can outlast their model, so that the next model, of
// the same job or the next, need not convert or upload them again.

#include <functional>

#include "model_zoo/weights/safetensors.h"

namespace ablate {

/// Until this is called, nothing is kept. Afterwards, only one model at a time
/// may be made from a checkpoint, since they would share their tensors.
void keep_weights_resident();

/// What `read` gives, or gave before if the file has not changed since.
NamedTensors resident_file(const std::filesystem::path& file,
                           const std::function<NamedTensors()>& read);

/// What `convert` makes of a tensor of such a file, or made of it before.
at::Tensor resident_copy(const std::string& name, const at::Tensor& stored,
                         at::TensorOptions wanted,
                         const std::function<at::Tensor()>& convert);

/// Lets go of the copy under that name, which a model does not use.
void drop_resident_copy(const std::string& name);

/// Lets go of the copies that training or an adapter has replaced.
void drop_replaced_copies();

}  // namespace ablate
