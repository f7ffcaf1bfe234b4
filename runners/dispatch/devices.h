#pragma once

#include "schema/json.h"

namespace ablate {

/// `cuda`, whether this libtorch has it, and `gpus`, how many it can use here.
Json describe_devices();

}  // namespace ablate
