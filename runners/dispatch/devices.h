#pragma once

#include "schema/plan.h"

namespace ablate {

RunnerDevices describe_devices();

}  // namespace ablate
