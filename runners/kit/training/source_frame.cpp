#include "runners/kit/training/source_frame.h"

#include "common/errors.h"
#include "model_zoo/tokenizer/special_tokens.h"

namespace ablate {

std::optional<Token> configured_token(const ModelParts& parts,
                                      const char* key) {
  const ConfigFile config(parts.folder / "config.json");
  const auto& ids = config.value(key);
  if (ids.empty() || !ids.front().is_number_unsigned() ||
      ids.front() >= read_architecture(parts).vocabulary) {
    return std::nullopt;
  }
  return ids.front().get<Token>();
}

SourceFrame::SourceFrame(const ModelParts& parts, const Tokenizer& reader,
                         Token end) {
  const bool one_model = parts.encoder.empty();
  const SpecialTokens special(one_model ? parts.folder : parts.encoder, reader);
  if (!special.closing) {
    throw InputError(
        "the encoder's tokenizer must put one token after a text, and at most "
        "one before it");
  }
  opening = special.opening;
  closing = *special.closing;
  if (one_model) {
    start = {configured_token(parts, "decoder_start_token_id").value_or(end)};
  }
  // BART was pretrained to write <s> after its start token. T5 has none.
  if (!one_model || opening) {
    start.push_back(configured_token(parts, "bos_token_id").value_or(end));
  }
}

void SourceFrame::add_to_generation(Json& config) const {
  config["decoder_start_token_id"] = start.front();
  if (start.size() == 1) return;
  config["forced_bos_token_id"] = start.back();
  // transformers counts the forced token among the new ones.
  for (const char* limit : {"min_new_tokens", "max_new_tokens"}) {
    if (config.contains(limit)) config[limit] = config[limit].get<size_t>() + 1;
  }
}

}  // namespace ablate
