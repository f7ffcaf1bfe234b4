#include "model_zoo/weights/precision.h"

#include <ATen/Context.h>

#include "model_zoo/layers/large_product.h"
#include "schema/table.h"

namespace ablate {
namespace {

struct Precision {
  std::string_view name;
  c10::ScalarType type;
};

constexpr Precision kPrecisions[] = {
    {"fp32", c10::kFloat},
    {"bf16", c10::kBFloat16},
    {"fp16", c10::kHalf},
};

}  // namespace

std::vector<std::string> precision_names() { return names_in(kPrecisions); }

c10::ScalarType precision_type(const std::string& precision) {
  return entry_named(kPrecisions, precision, "precision").type;
}

Placement placement_for(const std::string& precision,
                        const std::string& device) {
  const bool on_gpu = device != "cpu" && at::hasCUDA();
  if (device == "cuda" && !on_gpu) {
    throw InputError(
        at::detail::getCUDAHooks().isBuilt()
            ? "device is cuda, and libtorch sees no GPU"
            : "device is cuda, and ablate-runner was built without CUDA");
  }
  return {.type = precision_type(precision),
          .device = on_gpu ? c10::Device(c10::kCUDA, 0) : c10::kCPU};
}

bool is_emulated(const Placement& placement) {
  return !multiplies_in(placement.type, placement.device);
}

}  // namespace ablate
