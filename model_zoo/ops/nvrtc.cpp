#include "model_zoo/ops/nvrtc.h"

#include <ATen/detail/CUDAHooksInterface.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace ablate {
namespace {

/// One of CUDA's C libraries, whose functions return 0 for success.
class CudaLibrary {
 public:
  explicit CudaLibrary(const std::string& file)
      : handle_(::dlopen(file.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw std::runtime_error(::dlerror());
  }

  /// The arguments must have the very types that the function takes.
  template <typename... Arguments>
  int status_of(const char* name, Arguments... arguments) const {
    void* function = ::dlsym(handle_, name);
    if (function == nullptr) throw std::runtime_error(::dlerror());
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  template <typename... Arguments>
  void operator()(const char* name, Arguments... arguments) const {
    if (const int status = status_of(name, arguments...); status != 0) {
      throw std::runtime_error(fmt::format("{} gave error {}", name, status));
    }
  }

  /// What NVRTC's pair of functions `name` and `name`Size gives.
  std::string text_of(const std::string& name, void* program) const {
    size_t size = 0;
    (*this)((name + "Size").c_str(), program, &size);
    std::string text(size, '\0');
    (*this)(name.c_str(), program, text.data());
    return text;
  }

 private:
  void* handle_;
};

const CudaLibrary& driver() {
  static const CudaLibrary library("libcuda.so.1");
  return library;
}

/// As 90 for an H100.
int compute_capability(int device) {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  int major = 0;
  int minor = 0;
  driver()("cuDeviceGetAttribute", &major, kMajorAttribute, device);
  driver()("cuDeviceGetAttribute", &minor, kMinorAttribute, device);
  return (10 * major) + minor;
}

/// Machine code, which needs no driver as new as the compiler. A GPU that is
/// newer than the compiler gets PTX.
std::string image_of(const std::string& source, int capability) {
  static const CudaLibrary nvrtc(fmt::format(
      "libnvrtc.so.{}", at::detail::getCUDAHooks().versionCUDART() / 1000));
  int major = 0;
  int minor = 0;
  nvrtc("nvrtcVersion", &major, &minor);
  // NVRTC opens this by name, and would not look where pip puts it.
  static const CudaLibrary builtins(
      fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  int count = 0;
  nvrtc("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> known(count);
  nvrtc("nvrtcGetSupportedArchs", known.data());
  std::erase_if(known, [&](int one) { return one > capability; });
  const int target = known.empty() ? capability : std::ranges::max(known);
  const bool exact = target == capability;
  const auto architecture =
      fmt::format("-arch={}_{}", exact ? "sm" : "compute", target);
  const char* options[] = {architecture.c_str(), "-std=c++17",
                           "-default-device"};
  void* program = nullptr;
  nvrtc("nvrtcCreateProgram", &program, source.c_str(), "gpu.h", 0, nullptr,
        nullptr);
  if (nvrtc.status_of("nvrtcCompileProgram", program,
                      static_cast<int>(std::size(options)), options) != 0) {
    throw std::runtime_error(nvrtc.text_of("nvrtcGetProgramLog", program));
  }
  auto image = nvrtc.text_of(exact ? "nvrtcGetCUBIN" : "nvrtcGetPTX", program);
  nvrtc("nvrtcDestroyProgram", &program);
  return image;
}

}  // namespace

CompiledKernel::CompiledKernel(const std::string& source,
                               const std::string& name) {
  int device = 0;
  driver()("cuDeviceGet", &device, 0);
  driver()("cuDevicePrimaryCtxRetain", &context_, device);
  driver()("cuCtxSetCurrent", context_);
  const auto image = image_of(source, compute_capability(device));
  void* module = nullptr;
  driver()("cuModuleLoadData", &module, image.data());
  driver()("cuModuleGetFunction", &function_, module, name.c_str());
}

void CompiledKernel::launch(unsigned blocks, unsigned threads,
                            void** parameters) const {
  // Autograd's thread has no context until libtorch launches something there.
  driver()("cuCtxSetCurrent", context_);
  driver()("cuLaunchKernel", function_, blocks, 1U, 1U, threads, 1U, 1U,
           /*shared memory*/ 0U, /*stream*/ nullptr, parameters, nullptr);
}

}  // namespace ablate
