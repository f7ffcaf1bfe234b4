#include "model_zoo/layers/vectorised.h"

#include <ATen/Version.h>

#include <atomic>

namespace ablate {
namespace {

std::atomic<int> plain_computations = 0;

}  // namespace

bool is_vectorised(const at::Tensor& tensor) {
  static const bool has_avx2 = at::get_cpu_capability().starts_with("AVX");
  return has_avx2 && tensor.is_cpu() && !PlainComputation::is_on();
}

bool has_avx512() {
  static const bool has = at::get_cpu_capability() == "AVX512";
  return has;
}

PlainComputation::PlainComputation() { ++plain_computations; }
PlainComputation::~PlainComputation() { --plain_computations; }
bool PlainComputation::is_on() { return plain_computations > 0; }

}  // namespace ablate
