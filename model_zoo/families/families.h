#pragma once

#include "model_zoo/blocks/design.h"

/// The table of families: each model_type of config.json, with the function in
/// its file.
// clang-format off
#define ABLATE_FAMILIES(ROW)                \
  ROW("bart", design_bart)                  \
  ROW("bert", design_bert)                  \
  ROW("distilbert", design_distilbert)      \
  ROW("gemma", design_gemma)                \
  ROW("gemma2", design_gemma2)              \
  ROW("gemma3", design_gemma3)              \
  ROW("gemma3_text", design_gemma3_text)    \
  ROW("gpt2", design_gpt2)                  \
  ROW("llama", design_llama)                \
  ROW("mistral", design_mistral)            \
  ROW("modernbert", design_modernbert)      \
  ROW("phi3", design_phi3)                  \
  ROW("qwen2", design_qwen2)                \
  ROW("qwen3", design_qwen3)                \
  ROW("roberta", design_roberta)            \
  ROW("smollm3", design_smollm3)            \
  ROW("t5", design_t5)                      \
  ROW("xlm-roberta", design_xlm_roberta)
// clang-format on

namespace ablate {

#define ABLATE_DECLARE_FAMILY(model_type, function) \
  ModelDesign function(const ConfigFile& config);
ABLATE_FAMILIES(ABLATE_DECLARE_FAMILY)
#undef ABLATE_DECLARE_FAMILY

/// GPT-2 behind an encoder, with new cross-attention, named as in transformers'
/// EncoderDecoderModel. Its `rename` is for GPT-2's checkpoint.
ModelDesign design_gpt2_behind(EncoderDesign encoder, const ConfigFile& config);

/// The keys of BART's config.json for halves of this size.
Json bart_sizes(std::int64_t layers, std::int64_t hidden, std::int64_t heads);

}  // namespace ablate
