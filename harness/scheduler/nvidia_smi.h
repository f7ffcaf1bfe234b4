#pragma once

#include <stop_token>

#include "harness/system/process.h"

namespace ablate {

/// Throws GpuListingError if it has not ended after a minute, or by `stop`.
Finished run_nvidia_smi(std::vector<std::string> arguments,
                        const std::stop_token& stop = {});

/// The fields of one row of --format=csv.
std::vector<std::string> nvidia_smi_fields(const std::string& line);

}  // namespace ablate
