#include "model_zoo/ops/gpu_kernel.h"

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <fmt/format.h>
#include <torch/library.h>

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>

#include "model_zoo/ops/nvrtc.h"

namespace ablate {

const std::map<std::string_view, std::string_view>& gpu_kernel_files();

namespace {

constexpr std::int64_t kPacketAlignment = 16;
constexpr unsigned kBlockThreads = 256;

bool has_dense_rows(const at::Tensor& x) {
  std::int64_t length = 1;
  for (auto i = x.dim() - 1; i >= std::min<std::int64_t>(1, x.dim() - 1); --i) {
    if (x.size(i) != 1 && x.stride(i) != length) return false;
    length *= x.size(i);
  }
  return true;
}

bool suits_wide_packets(const at::Tensor& x) {
  return !x.defined() ||
         (x.storage_offset() * x.element_size() % kPacketAlignment == 0 &&
          (x.dim() == 1 || x.stride(0) % kWidestPacket == 0));
}

std::string source_of(const std::string& kernel, std::int64_t width) {
  return fmt::format(
      R"({0}
using namespace ablate::gpu;
extern "C" __global__ void {1}_{2}(const {3} kernel, const Grid grid) {{
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned across = grid.columns / {2};
  const unsigned row = thread / across;
  if (row < grid.rows) kernel(grid, row, (thread - row * across) * Index{{{2}}});
}})",
      gpu_kernel_files().at("gpu.h"), kernel.substr(0, kernel.find('<')), width,
      kernel);
}

void launch_on_cuda(std::string_view name, at::ScalarType type,
                    at::TensorList inputs, at::TensorList outputs,
                    at::IntArrayRef sizes, double number) {
  KernelArguments call(inputs, outputs, sizes, number);
  const auto kernel = fmt::format("{}<{}, {}>", name,
                                  type == at::kFloat  ? "float"
                                  : type == at::kHalf ? "Fp16"
                                                      : "Bf16",
                                  call.width);
  static std::mutex mutex;
  static std::map<std::string, CompiledKernel> compiled;
  const std::scoped_lock lock(mutex);
  if (!compiled.contains(kernel)) {
    compiled.try_emplace(kernel, source_of(kernel, call.width),
                         fmt::format("{}_{}", name, call.width));
  }
  void* parameters[] = {call.arrays.data(), &call.grid};
  compiled.at(kernel).launch(
      (call.threads() + kBlockThreads - 1) / kBlockThreads, kBlockThreads,
      parameters);
}

auto define_operator() {
  static torch::Library library(torch::Library::DEF, "ablate", std::nullopt,
                                __FILE__, __LINE__);
  library.def(
      "kernel(str name, ScalarType type, Tensor[] inputs, Tensor(a!)[] "
      "outputs, int[] sizes, float number) -> ()");
  library.impl("kernel",
               torch::dispatch(c10::DispatchKey::CUDA, &launch_on_cuda));
  return c10::Dispatcher::singleton()
      .findSchemaOrThrow("ablate::kernel", "")
      .typed<decltype(launch_on_cuda)>();
}

}  // namespace

KernelArguments::KernelArguments(at::TensorList inputs, at::TensorList outputs,
                                 at::IntArrayRef sizes, double number)
    : grid{sizes[0], sizes[1], sizes[2], sizes[3], static_cast<float>(number)},
      width(sizes[4]) {
  for (size_t place = 0; const auto tensors : {inputs, outputs}) {
    for (const auto& x : tensors) {
      auto& array = arrays.at(place++);
      if (!x.defined()) continue;
      TORCH_CHECK(has_dense_rows(x), "a kernel got rows with gaps");
      array = {static_cast<char*>(x.data_ptr()),
               x.dim() == 1 ? x.size(0) : x.stride(0)};
    }
  }
  TORCH_CHECK(threads() <= std::numeric_limits<std::int32_t>::max(),
              "a tensor is too large for the GPU's kernels; lower micro_batch");
}

void launch_kernel(const KernelLaunch& launch, at::TensorList inputs,
                   at::TensorList outputs) {
  static const auto kernel = define_operator();
  const auto& [rows, columns, count, option, number] = launch.grid;
  if (rows == 0 || columns == 0) return;
  const bool wide = columns % kWidestPacket == 0 &&
                    launch.stretch % kWidestPacket == 0 &&
                    std::ranges::all_of(inputs, suits_wide_packets) &&
                    std::ranges::all_of(outputs, suits_wide_packets);
  const std::int64_t sizes[] = {rows, columns, count, option,
                                wide ? kWidestPacket : 1};
  const at::AutoDispatchBelowADInplaceOrView unseen;
  kernel.call(launch.name, launch.type, inputs, outputs, sizes, number);
}

at::Tensor with_dense_rows(const at::Tensor& x) {
  return has_dense_rows(x) ? x : x.contiguous();
}

std::int64_t partial_sums_of(std::int64_t rows) {
  // Fewer would leave the GPU idle, and more would be a tensor to reckon with.
  constexpr std::int64_t kRowsOfThread = 16;
  return (rows + kRowsOfThread - 1) / kRowsOfThread;
}

}  // namespace ablate
