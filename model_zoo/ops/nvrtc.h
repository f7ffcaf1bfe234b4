#pragma once

#include <string>

namespace ablate {

/// A CUDA kernel that is compiled at run time, for the GPU that libtorch uses.
/// Every libtorch for CUDA comes with NVRTC, so building Ablate needs no CUDA
/// toolkit. Failures throw std::runtime_error.
class CompiledKernel {
 public:
  /// `name` is that of an `extern "C"` kernel in `source`.
  CompiledKernel(const std::string& source, const std::string& name);

  /// On the default stream, as all of Ablate's work is.
  void launch(unsigned blocks, unsigned threads, void** parameters) const;

 private:
  void* context_ = nullptr;
  void* function_ = nullptr;
};

}  // namespace ablate
