#pragma once

// What each family's file defines, for the table in family.cpp.

#include "model_zoo/families/rotary_decoder.h"

namespace ablate {

Architecture describe_gpt2(const ConfigFile& config);
std::unique_ptr<CausalModel> load_gpt2(const ConfigFile& config,
                                       Weights weights);

RotaryDesign design_gemma(const ConfigFile& config);
RotaryDesign design_llama(const ConfigFile& config);
RotaryDesign design_mistral(const ConfigFile& config);
RotaryDesign design_qwen2(const ConfigFile& config);

}  // namespace ablate
