// Ablate's own kernels, compiled for the CPU and run one thread after another.

#include <cmath>
#include <cstring>

#include "model_zoo/ops/gpu_kernel.h"
#include "tests/model_zoo/stand_in/operators.h"
#include "tests/model_zoo/stand_in/stand_in.h"

namespace ablate::gpu {

float widened(Fp16 x) { return c10::Half(x.bits, c10::Half::from_bits()); }
void round_to(Fp16& result, float x) { result.bits = c10::Half(x).x; }
float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
float square_root(float x) { return std::sqrt(x); }

}  // namespace ablate::gpu

namespace ablate::testing {
namespace {

template <typename Kernel>
void run_threads(const KernelArguments& call, size_t tensors) {
  TORCH_CHECK(sizeof(Kernel) == tensors * sizeof call.arrays[0],
              "the kernel takes another number of tensors");
  Kernel kernel;
  std::memcpy(static_cast<void*>(&kernel), call.arrays.data(), sizeof kernel);
  for (gpu::Index row = 0; row < call.grid.rows; ++row) {
    for (gpu::Index at = 0; at < call.grid.columns; at += call.width) {
      kernel(call.grid, row, at);
    }
  }
}

template <template <typename, int> class Kernel, typename T>
void run_in(const KernelArguments& call, size_t tensors) {
  call.width == 1 ? run_threads<Kernel<T, 1>>(call, tensors)
                  : run_threads<Kernel<T, 8>>(call, tensors);
}

template <template <typename, int> class Kernel>
void run_kernel(at::ScalarType type, const KernelArguments& call,
                size_t tensors) {
  if (type == at::kFloat) run_in<Kernel, float>(call, tensors);
  if (type == at::kHalf) run_in<Kernel, gpu::Fp16>(call, tensors);
  if (type == at::kBFloat16) run_in<Kernel, gpu::Bf16>(call, tensors);
}

}  // namespace

std::vector<c10::IValue> own_kernel(OperatorCall& call) {
  static const std::map<std::string, decltype(&run_kernel<gpu::Gate>)> kernels{
      {"Dequantize", run_kernel<gpu::Dequantize>},
      {"Gate", run_kernel<gpu::Gate>},
      {"GateBackward", run_kernel<gpu::GateBackward>},
      {"Join", run_kernel<gpu::Join>},
      {"Rescale", run_kernel<gpu::Rescale>},
      {"RescaleBackward", run_kernel<gpu::RescaleBackward>},
      {"Rotate", run_kernel<gpu::Rotate>},
      {"RowGains", run_kernel<gpu::RowGains>},
      {"SumRows", run_kernel<gpu::SumRows>}};
  const auto& name = call["name"].toStringRef();
  const auto type = call["type"].toScalarType();
  const auto inputs = call["inputs"].toTensorVector();
  const auto outputs = call["outputs"].toTensorVector();
  call.bytes = name == "Rescale" ? bytes_of(outputs[0]) : 0;  // It reads that.
  for (const auto& tensors : {inputs, outputs}) {
    for (const auto& x : tensors) {
      TORCH_CHECK(!x.defined() || x.element_size() != 2 || x.dtype() == type,
                  name, " got a tensor of another type");
      *call.bytes += bytes_of(x);
    }
  }
  const auto& options = stand_in_options();
  TORCH_CHECK(name != options.missing, name, " does not compile");
  if (options.dry) return {};
  kernels.at(name)(
      type,
      {inputs, outputs, call["sizes"].toIntVector(), call["number"].toDouble()},
      inputs.size() + outputs.size());
  if (name == options.wrong) outputs[0].mul_(1.1);
  return {};
}

}  // namespace ablate::testing
