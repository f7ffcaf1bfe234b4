#pragma once

// What differs from one device to another. Only model_zoo/ops asks which device
// a tensor is on: each operation has a plain form that runs anywhere, and most
// have one for the CPU and one for CUDA.

#include <ATen/core/Tensor.h>

#include <string>

namespace ablate {

/// `name` is "cpu", "cuda" for the first visible GPU, or "auto" for that if
/// there is one. Throws InputError if "cuda" cannot be had.
at::Device device_named(const std::string& name);

/// For tests: from now on, "cuda" names this device.
void substitute_for_cuda(at::Device device);

bool is_gpu(at::Device device);

/// Whether operations take their CUDA forms on this device.
bool takes_cuda_forms(at::Device device);

/// Whether they take their plain forms, and leave gradients to autograd.
bool takes_plain_forms(at::Device device);

/// Whether the device has instructions that multiply numbers of this type.
bool multiplies_in(at::ScalarType type, at::Device device);

/// Whether fp32 products can take weights that are left in 16 bits at no cost.
bool widens_weights_freely(at::Device device);

/// A step of decoding waits on memory, so this many more rows are nearly free.
size_t spare_decoding_rows(at::Device device);

/// Whether rows with different adapters are faster in one batch than in turn.
/// A GPU would spend longer launching each adapter's products than it saves.
bool gains_by_sharing_products(at::Device device);

/// Hands the blocks that no tensor uses back to the driver, if there is a GPU.
void empty_gpu_cache();

/// Copies whole numbers to the device, without waiting for it.
at::Tensor index_tensor(at::IntArrayRef values, at::Device device,
                        at::ScalarType type = at::kLong);

/// What is known of the one GPU that a process uses.
struct Gpu {
  // These two come with Ampere, and so a V100 has neither.
  bool has_bf16 = false;
  bool has_flash_attention = false;

  /// The types for which the CUDA forms have been compared with the plain ones.
  std::vector<at::ScalarType> checked_types;
  /// How they disagreed. If they did, every operation takes its plain form.
  std::string fault;
};

/// Tries the GPU when it is first asked for. `afresh` forgets what was known.
Gpu& gpu_at(at::Device device, bool afresh = false);

/// While this lives, operations take their plain forms, which is what the
/// others are tested against.
class PlainComputation {
 public:
  PlainComputation();
  PlainComputation(const PlainComputation&) = delete;
  PlainComputation& operator=(const PlainComputation&) = delete;
  ~PlainComputation();

  static bool is_on();
};

}  // namespace ablate
