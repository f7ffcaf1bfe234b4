#pragma once

// What each family's file defines, for the table in family.cpp.

#include "model_zoo/families/post_norm.h"
#include "model_zoo/families/rotary_decoder.h"

namespace ablate {

Architecture describe_gpt2(const ConfigFile& config);
std::unique_ptr<CausalModel> load_gpt2(const ConfigFile& config,
                                       Weights weights);

/// GPT-2 behind BERT, with new cross-attention, named as in transformers'
/// EncoderDecoderModel.
std::unique_ptr<CausalModel> load_bert_gpt(const ConfigFile& encoder_config,
                                           Weights encoder,
                                           const ConfigFile& config,
                                           Weights weights);

/// `outer` comes before each name, as "bert." does in a tagger.
PostNormDesign design_bert(const ConfigFile& config, const std::string& outer);
std::string bert_name(const std::string& outer, std::string stored);

/// `half` is "encoder" or "decoder".
PostNormDesign design_bart(const ConfigFile& config, const std::string& half);
std::string bart_name(std::string stored);
std::unique_ptr<CausalModel> load_bart(const ConfigFile& config,
                                       Weights weights);

/// The keys of config.json for halves of this size.
Json bart_sizes(std::int64_t layers, std::int64_t hidden, std::int64_t heads);

RotaryDesign design_gemma(const ConfigFile& config);
RotaryDesign design_llama(const ConfigFile& config);
RotaryDesign design_mistral(const ConfigFile& config);
RotaryDesign design_qwen2(const ConfigFile& config);

}  // namespace ablate
