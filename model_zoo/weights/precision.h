#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string>
#include <vector>

namespace ablate {

/// Where frozen weights and activations live, and in what type. Trainable
/// parameters are fp32 whatever the type.
struct Placement {
  c10::ScalarType type = c10::kFloat;
  c10::Device device = c10::kCPU;
  bool nf4 = false;  // The layers' projections are held in four bits.
};

std::vector<std::string> precision_names();

/// `device` is as device_named() takes it.
Placement placement_for(const std::string& precision,
                        const std::string& device = "auto");
c10::ScalarType precision_type(const std::string& precision);

/// Most CPUs multiply 16-bit numbers tens of times slower than fp32, so there
/// products are widened, computed in fp32 and rounded back. So are those in
/// bf16 on a GPU from before Ampere.
bool is_emulated(const Placement& placement);

}  // namespace ablate
