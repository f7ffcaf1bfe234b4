#include "model_zoo/tokenizer/tokenizer.h"

#include <cstring>

#include "common/errors.h"
#include "model_zoo/tokenizer/generation_tags.h"
#include "model_zoo/tokenizer/loaded_tokenizer.h"
#include "model_zoo/tokenizer/vocabulary.h"

// The interface of shim/src/lib.rs.
extern "C" {

struct ShimBytes {
  const char* data;
  size_t size;
};

struct ShimReply {
  void* receiver;
  void (*receive)(void*, ShimBytes);
};

bool ablate_tokenizer_load(ShimBytes json, void** loaded, ShimReply reply);
void ablate_tokenizer_free(void* tokenizer);
bool ablate_tokenizer_encode(void* tokenizer, ShimBytes text,
                             bool parse_special, bool add_special,
                             ShimReply reply);
bool ablate_tokenizer_decode(void* tokenizer, ShimBytes ids, bool keep_special,
                             ShimReply reply);
bool ablate_english_stem(ShimBytes word, ShimReply reply);
bool ablate_template_render(ShimBytes source, ShimBytes variables,
                            ShimReply reply);
}

namespace ablate {
namespace {

ShimBytes bytes_of(std::string_view text) { return {text.data(), text.size()}; }

/// Returns the function's reply, or throws it after `context`.
template <typename Function, typename... Arguments>
std::string call_shim(std::string_view context, Function function,
                      Arguments... arguments) {
  std::string reply;
  const auto receive = [](void* target, ShimBytes bytes) noexcept {
    static_cast<std::string*>(target)->assign(bytes.data, bytes.size);
  };
  if (!function(arguments..., ShimReply{&reply, receive})) {
    throw InputError(std::string(context) + ": " + reply);
  }
  return reply;
}

}  // namespace

Tokenizer::Tokenizer(const std::filesystem::path& model_folder) {
  const auto definition = tokenizer_definition(model_folder);
  loaded_ = LoadedTokenizer::of(definition, [&] {
    void* handle = nullptr;
    const auto file = model_folder / "tokenizer.json";
    call_shim(exists(file) ? file.string() + " is not a tokenizer"
                           : "the vocabulary in " + model_folder.string() +
                                 " is damaged",
              ablate_tokenizer_load, bytes_of(definition), &handle);
    return LoadedTokenizer::Handle(handle, ablate_tokenizer_free);
  });
}

Tokens Tokenizer::encode_text(std::string_view text) const {
  return encode(text, /*parse_special=*/false, /*add_special=*/false);
}

Tokens Tokenizer::encode_markup(std::string_view markup) const {
  return encode(markup, /*parse_special=*/true, /*add_special=*/false);
}

Tokens Tokenizer::added_tokens() const {
  return encode("", /*parse_special=*/false, /*add_special=*/true);
}

std::optional<Token> Tokenizer::special_token(
    const std::vector<std::string>& spellings) const {
  for (const auto& spelling : spellings) {
    const auto tokens = encode_markup(spelling);
    if (tokens.size() == 1 && decode_markup(tokens) == spelling)
      return tokens[0];
  }
  return std::nullopt;
}

Tokens Tokenizer::encode(std::string_view text, bool parse_special,
                         bool add_special) const {
  const auto manner =
      static_cast<char>((parse_special ? 2 : 0) + (add_special ? 1 : 0));
  return loaded_->remembered(text, manner, [&] {
    const auto bytes =
        call_shim("cannot tokenize", ablate_tokenizer_encode, loaded_->handle(),
                  bytes_of(text), parse_special, add_special);
    Tokens tokens(bytes.size() / sizeof(Token));
    if (!tokens.empty()) std::memcpy(tokens.data(), bytes.data(), bytes.size());
    return tokens;
  });
}

std::string Tokenizer::decode(std::span<const Token> tokens) const {
  return decode(tokens, /*keep_special=*/false);
}

std::string Tokenizer::decode_markup(std::span<const Token> tokens) const {
  return decode(tokens, /*keep_special=*/true);
}

std::string Tokenizer::decode(std::span<const Token> tokens,
                              bool keep_special) const {
  return call_shim("cannot decode", ablate_tokenizer_decode, loaded_->handle(),
                   ShimBytes{reinterpret_cast<const char*>(tokens.data()),
                             tokens.size_bytes()},
                   keep_special);
}

std::string english_stem(std::string_view word) {
  return call_shim("cannot stem", ablate_english_stem, bytes_of(word));
}

std::string render_template(std::string_view source, const Json& variables) {
  return call_shim("the model's chat template fails", ablate_template_render,
                   bytes_of(without_generation_tags(source)),
                   bytes_of(to_text(variables)));
}

}  // namespace ablate
