#include "model_zoo/tokenizer/loaded_tokenizer.h"

#include <map>

#include "common/digest.h"

namespace ablate {
namespace {

/// Texts past this are tokenized each time.
constexpr size_t kMostKnownBytes = size_t{128} << 20;
constexpr size_t kBytesOfEntry = 192;

bool tokenizers_are_kept = false;

}  // namespace

void keep_tokenizers_resident() { tokenizers_are_kept = true; }

std::shared_ptr<LoadedTokenizer> LoadedTokenizer::of(
    std::string_view definition, const std::function<Handle()>& load) {
  if (!tokenizers_are_kept) return std::make_shared<LoadedTokenizer>(load());
  static std::map<std::string, std::shared_ptr<LoadedTokenizer>> kept;
  auto& one = kept[sha256(definition)];
  if (!one) one = std::make_shared<LoadedTokenizer>(load());
  return one;
}

Tokens LoadedTokenizer::remembered(std::string_view text, char manner,
                                   const std::function<Tokens()>& encode) {
  if (!tokenizers_are_kept) return encode();
  // A text that is shorter than a digest stands for itself.
  auto key = text.size() < 64 ? std::string(text) : sha256(text);
  key += manner;
  if (const auto found = known_.find(key); found != known_.end())
    return {found->second.begin(), found->second.end()};
  auto tokens = encode();
  if (known_bytes_ < kMostKnownBytes) {
    known_bytes_ += kBytesOfEntry + (tokens.size() * sizeof(std::uint32_t));
    known_.try_emplace(std::move(key), tokens.begin(), tokens.end());
  }
  return tokens;
}

}  // namespace ablate
