#include "runners/dispatch/devices.h"

#include <ATen/Context.h>

namespace ablate {

RunnerDevices describe_devices() {
  const bool cuda = at::Context::hasCUDART();
  return {cuda, cuda ? int{at::detail::getCUDAHooks().deviceCount()} : 0};
}

}  // namespace ablate
