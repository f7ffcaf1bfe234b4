#include "runners/tasks/tagging/windows.h"

#include "common/errors.h"
#include "common/text.h"
#include "runners/kit/planning/remembered.h"

namespace ablate {

Windowing::Windowing(const std::filesystem::path& model_folder,
                     size_t max_length)
    : tokenizer_(model_folder),
      special_(model_folder, tokenizer_),
      room_(max_length - 2) {
  if (!special_.opening || !special_.closing) {
    throw InputError(
        "the encoder's tokenizer must put one token at each end of a text");
  }
}

const Tokens& Windowing::tokens_of(std::string_view unit) {
  return remembered(known_, std::string(unit), [&] {
    // A byte-level tokenizer knows a word's beginning only by this space.
    auto tokens = tokenizer_.encode_text(" " + std::string(unit));
    // Chinese BERT has no capital letters, and is not set to lower them.
    if (tokens.size() == 1 && tokens[0] == special_.unknown)
      tokens = tokenizer_.encode_text(comparable(unit));
    if (tokens.empty()) tokens = {special_.unknown.value_or(*special_.closing)};
    tokens.resize(std::min(tokens.size(), room_ / 4));
    return tokens;
  });
}

TaggerInput Windowing::input_for(const Sentence& sentence,
                                 std::span<const std::int64_t> words) {
  const size_t units = sentence.units.size();
  const size_t each = words.size() / units;
  TaggerInput input{.rows = std::vector<std::int64_t>(units)};
  size_t earlier_rows = 0;
  // Windows overlap by a quarter, and each half of that goes to the nearer one.
  for (size_t start = 0, own_from = 0;;) {
    Tokens window{*special_.opening};
    size_t end = start;
    for (; end < units; ++end) {
      const auto& tokens = tokens_of(sentence.unit(end));
      if (window.size() - 1 + tokens.size() > room_) break;
      const size_t row = earlier_rows + window.size();
      if (end >= own_from) input.rows[end] = static_cast<std::int64_t>(row);
      input.words.resize(row * each, kNoWord);
      std::ranges::copy(words.subspan(end * each, each),
                        std::back_inserter(input.words));
      window.insert(window.end(), tokens.begin(), tokens.end());
    }
    window.push_back(*special_.closing);
    earlier_rows += window.size();
    input.words.resize(earlier_rows * each, kNoWord);
    input.windows.push_back(std::move(window));
    if (end == units) return input;
    start = end - ((end - start) / 4);
    own_from = (start + end) / 2;
  }
}

}  // namespace ablate
