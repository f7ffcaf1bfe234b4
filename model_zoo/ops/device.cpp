#include "model_zoo/ops/device.h"

#include <ATen/Context.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/AllocatorConfig.h>
#include <c10/core/CachingDeviceAllocator.h>

#include <atomic>
#include <optional>

#include "common/errors.h"
#include "model_zoo/ops/large_product.h"

namespace ablate {
namespace {

std::atomic<int> plain_computations = 0;
std::optional<at::Device> cuda_substitute;

/// libtorch tells a GPU's generation only through CUDA's headers, but it
/// refuses an operator that the GPU lacks before launching anything.
template <typename Call>
bool is_accepted(const Call& call) {
  try {
    call();
    return true;
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error&) {
    return false;
  }
}

Gpu try_gpu(at::Device device) {
  // cuDNN would build a plan for each new length of sequence.
  at::globalContext().setSDPUseCuDNN(false);
  const auto matrix =
      at::zeros({8, 8}, at::device(device).dtype(at::kBFloat16));
  const auto heads =
      at::zeros({1, 8, 1, 64}, at::device(device).dtype(at::kHalf));
  // The first product starts cuBLAS, whose failure says nothing about bf16.
  heads[0].squeeze(1).t().mm(heads[0].squeeze(1));
  return {.has_bf16 = is_accepted([&] { at::mm(matrix, matrix, at::kFloat); }),
          .has_flash_attention = is_accepted([&] {
            at::_flash_attention_forward(heads, heads, heads, {}, {}, 8, 8, 0,
                                         false, false);
          })};
}

}  // namespace

at::Device device_named(const std::string& name) {
  if (name == "cuda" && cuda_substitute) return *cuda_substitute;
  if (name != "cpu" && at::hasCUDA()) {
    // Batches differ in length, and blocks of fixed sizes would pile up in the
    // cache. A user's own PYTORCH_ALLOC_CONF stands.
    if (c10::CachingAllocator::getAllocatorSettings().empty()) {
      c10::CachingAllocator::setAllocatorSettings("expandable_segments:True");
    }
    return {at::kCUDA, 0};
  }
  if (name != "cuda") return at::kCPU;
  throw InputError(
      at::detail::getCUDAHooks().isBuilt()
          ? "device is cuda, and libtorch sees no GPU"
          : "device is cuda, and ablate-runner was built without CUDA");
}

void substitute_for_cuda(at::Device device) { cuda_substitute = device; }

bool is_gpu(at::Device device) { return !device.is_cpu(); }

bool takes_cuda_forms(at::Device device) {
  return is_gpu(device) && !takes_plain_forms(device);
}

bool takes_plain_forms(at::Device device) {
  return PlainComputation::is_on() ||
         (is_gpu(device) && !gpu_at(device).fault.empty());
}

bool multiplies_in(at::ScalarType type, at::Device device) {
  if (type == at::kBFloat16) {
    return is_gpu(device) ? gpu_at(device).has_bf16 : cpu_has_bf16_products();
  }
  return type == at::kFloat || is_gpu(device);
}

bool widens_weights_freely(at::Device device) { return !is_gpu(device); }

size_t spare_decoding_rows(at::Device device) {
  return is_gpu(device) ? 64 : 6;
}

bool gains_by_sharing_products(at::Device device) { return !is_gpu(device); }

void empty_gpu_cache() {
  if (!at::hasCUDA()) return;
  auto* allocator = c10::getDeviceAllocator(at::kCUDA);
  if (allocator->initialized()) allocator->emptyCache();
}

at::Tensor index_tensor(at::IntArrayRef values, at::Device device,
                        at::ScalarType type) {
  const auto host = at::tensor(values, at::kLong).to(type);
  if (!is_gpu(device) || values.empty()) return host.to(device);
  // A copy from memory that is not pinned may wait for all earlier work.
  return host.pin_memory().to(device, type, /*non_blocking=*/true);
}

Gpu& gpu_at(at::Device device, bool afresh) {
  static Gpu gpu = try_gpu(device);
  if (afresh) gpu = try_gpu(device);
  return gpu;
}

PlainComputation::PlainComputation() { ++plain_computations; }
PlainComputation::~PlainComputation() { --plain_computations; }
bool PlainComputation::is_on() { return plain_computations > 0; }

}  // namespace ablate
