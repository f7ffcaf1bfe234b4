#include "runners/dispatch/devices.h"

#include <ATen/Context.h>

namespace ablate {

Json describe_devices() {
  const bool cuda = at::Context::hasCUDART();
  return {{"cuda", cuda},
          {"gpus", cuda ? int{at::detail::getCUDAHooks().deviceCount()} : 0}};
}

}  // namespace ablate
