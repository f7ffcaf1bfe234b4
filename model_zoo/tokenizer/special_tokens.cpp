#include "model_zoo/tokenizer/special_tokens.h"

#include "model_zoo/tokenizer/vocabulary.h"

namespace ablate {

SpecialTokens::SpecialTokens(const std::filesystem::path& folder,
                             const Tokenizer& tokenizer) {
  const ConfigFile files[] = {tokenizer_settings(folder),
                              ConfigFile(folder / "special_tokens_map.json")};
  // Many checkpoints name none, and leave them to their class in transformers.
  const auto named = [&](const char* key, std::vector<std::string> spellings) {
    for (const auto& file : files) {
      const auto& token = file.value(key);
      const auto& text = token.contains("content") ? token["content"] : token;
      if (text.is_string()) spellings.insert(spellings.end() - 2, text);
    }
    return tokenizer.special_token(spellings);
  };
  unknown = named("unk_token", {"[UNK]", "<unk>"});
  mask = named("mask_token", {"[MASK]", "<mask>"});

  const auto added = tokenizer.added_tokens();
  if (added.empty()) {
    opening = named("cls_token", {"[CLS]", "<s>"});
    closing = named("sep_token", {"[SEP]", "</s>"});
  } else if (added.size() <= 2) {
    if (added.size() == 2) opening = added.front();
    closing = added.back();
  }
}

}  // namespace ablate
