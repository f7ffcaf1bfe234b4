#include "model_zoo/tokenizer/vocabulary.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <map>

#include "common/files.h"

namespace ablate {
namespace {

constexpr auto kDefinitionFile = "tokenizer.json";

constexpr auto kQwenPattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
    R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

/// In the order in which transformers gives ids to those that are new.
constexpr const char* kNamedTokens[] = {"bos_token", "eos_token", "unk_token",
                                        "sep_token", "pad_token", "cls_token",
                                        "mask_token"};

/// A token is written as its text, or as an object with flags.
std::string content_of(const Json& token, const ConfigFile& settings) {
  const auto& text = token.contains("content") ? token["content"] : token;
  if (!text.is_string()) settings.refuse(to_text(token) + " is not a token");
  return text;
}

std::vector<std::string> vocabulary_lines(const std::filesystem::path& file) {
  auto stream = open_for_reading(file);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(boost::trim_right_copy(line));
  }
  return lines;
}

Json word_pieces(const std::filesystem::path& folder,
                 const ConfigFile& settings) {
  auto vocabulary = Json::object();
  for (size_t id = 0; auto& piece : vocabulary_lines(folder / "vocab.txt")) {
    vocabulary[std::move(piece)] = id++;
  }
  return {
      {"normalizer",
       {{"type", "BertNormalizer"},
        {"clean_text", true},
        {"handle_chinese_chars", settings.flag("tokenize_chinese_chars", true)},
        {"strip_accents", settings.value("strip_accents")},
        {"lowercase", settings.flag("do_lower_case", true)}}},
      {"pre_tokenizer", {{"type", "BertPreTokenizer"}}},
      {"decoder", {{"type", "WordPiece"}, {"prefix", "##"}, {"cleanup", true}}},
      {"model",
       {{"type", "WordPiece"},
        {"unk_token", content_of(settings.value("unk_token"), settings)},
        {"continuing_subword_prefix", "##"},
        {"max_input_chars_per_word", 100},
        {"vocab", std::move(vocabulary)}}}};
}

Json byte_pairs(const std::filesystem::path& folder,
                const ConfigFile& settings) {
  auto merges = vocabulary_lines(folder / "merges.txt");
  std::erase_if(merges, [](const std::string& line) {
    return line.empty() || line.starts_with("#version");
  });
  const Json bytes{
      {"type", "ByteLevel"},
      {"add_prefix_space", settings.flag("add_prefix_space", false)},
      {"trim_offsets", true}};
  return {{"pre_tokenizer", bytes},
          {"decoder", bytes},
          {"model",
           {{"type", "BPE"},
            {"vocab", ConfigFile(folder / "vocab.json").json()},
            {"merges", merges}}}};
}

Json qwen_byte_pairs(const std::filesystem::path& folder,
                     const ConfigFile& settings) {
  auto definition = byte_pairs(folder, settings);
  auto bytes = definition["pre_tokenizer"];
  bytes["use_regex"] = false;
  const Json split{{"type", "Split"},
                   {"pattern", {{"Regex", kQwenPattern}}},
                   {"behavior", "Isolated"},
                   {"invert", false}};
  definition["normalizer"] = {{"type", "NFC"}};
  definition["pre_tokenizer"] = {{"type", "Sequence"},
                                 {"pretokenizers", {split, bytes}}};
  return definition;
}

struct TokenizerClass {
  std::vector<std::string> names;  // Of classes, and of model types.
  std::vector<std::string> files;
  Json (*define)(const std::filesystem::path&, const ConfigFile&);
  const char* special_tokens;
  bool resets_flags = false;  // Of its special tokens, such as `rstrip`.
};

const TokenizerClass* tokenizer_class_of(const std::filesystem::path& folder) {
  static const TokenizerClass classes[] = {
      {{"BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer", "bert",
        "distilbert"},
       {"vocab.txt"},
       word_pieces,
       R"({"unk_token": "[UNK]", "sep_token": "[SEP]", "pad_token": "[PAD]",
           "cls_token": "[CLS]", "mask_token": "[MASK]"})"},
      {{"GPT2Tokenizer", "gpt2"},
       {"vocab.json", "merges.txt"},
       byte_pairs,
       R"({"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>",
           "unk_token": "<|endoftext|>"})"},
      {{"BartTokenizer", "RobertaTokenizer", "bart", "roberta"},
       {"vocab.json", "merges.txt"},
       byte_pairs,
       R"({"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>",
           "sep_token": "</s>", "pad_token": "<pad>", "cls_token": "<s>",
           "mask_token": "<mask>"})"},
      {{"Qwen2Tokenizer", "qwen2", "qwen3"},
       {"vocab.json", "merges.txt"},
       qwen_byte_pairs,
       R"({"eos_token": "<|endoftext|>", "unk_token": "<|endoftext|>",
           "pad_token": "<|endoftext|>"})",
       /*resets_flags=*/true}};

  const ConfigFile model(folder / "config.json");
  auto name =
      ConfigFile(folder / "tokenizer_config.json")
          .text("tokenizer_class",
                model.text("tokenizer_class", model.text("model_type", "")));
  if (name.ends_with("Fast")) name.erase(name.rfind("Fast"));
  for (const auto& known : classes) {
    if (std::ranges::count(known.names, name) > 0) return &known;
  }
  return nullptr;
}

/// The tokens that are matched whole, before the vocabulary is consulted.
class AddedTokens {
 public:
  AddedTokens(const std::filesystem::path& folder, const ConfigFile& settings,
              const Json& vocabulary, bool resets_flags)
      : settings_(settings),
        vocabulary_(vocabulary),
        resets_flags_(resets_flags) {
    std::map<std::int64_t, Json> listed;
    const auto by_id = settings.section("added_tokens_decoder");
    for (const auto& [id, token] : by_id.json().items()) {
      listed[std::strtoll(id.c_str(), nullptr, 10)] = token;
    }
    if (settings.value("added_tokens_decoder").is_null()) {
      const ConfigFile file(folder / "added_tokens.json");
      for (const auto& [text, id] : file.json().items()) {
        if (!id.is_number_unsigned()) file.refuse(text + " has no id");
        listed[id] = text;
      }
    }
    for (const auto& [id, token] : listed) add(token, /*special=*/false);

    for (const char* name : kNamedTokens) add_special(settings.value(name));
    for (const char* name :
         {"additional_special_tokens", "extra_special_tokens"}) {
      for (const auto& token : settings.value(name)) add_special(token);
    }
  }

  /// The library gives new ids in this order.
  Json list() const {
    auto tokens = tokens_;
    for (auto& token : tokens) {
      if (!token.contains("normalized"))
        token["normalized"] = token["special"] != true;
    }
    return tokens;
  }

  const Json& named(const std::string& name) const {
    return tokens_[places_.at(content_of(settings_.value(name), settings_))];
  }

 private:
  void add_special(const Json& token) {
    if (!token.is_null()) add(token, /*special=*/true);
  }

  void add(const Json& token, bool special) {
    const auto content = content_of(token, settings_);
    const auto [place, fresh] = places_.try_emplace(content, tokens_.size());
    if (fresh) {
      Json entry{{"content", content},
                 {"single_word", false},
                 {"lstrip", false},
                 {"rstrip", false},
                 {"special", false}};
      if (token.is_object()) entry.update(token);
      entry["id"] = vocabulary_.contains(content)
                        ? vocabulary_[content]
                        : Json(vocabulary_.size() + new_ids_++);
      tokens_.push_back(std::move(entry));
    }
    if (!special) return;
    auto& entry = tokens_[place->second];
    entry["special"] = true;
    if (!resets_flags_) return;
    for (const char* flag : {"single_word", "lstrip", "rstrip", "normalized"})
      entry[flag] = false;
  }

  const ConfigFile& settings_;
  const Json& vocabulary_;
  bool resets_flags_;
  Json tokens_ = Json::array();
  std::map<std::string, size_t> places_;
  size_t new_ids_ = 0;
};

/// Puts the named tokens around a text. An empty name puts none.
Json post_processor(const AddedTokens& added, const std::string& opening,
                    const std::string& closing) {
  Json processor{{"type", "TemplateProcessing"},
                 {"special_tokens", Json::object()}};
  int segment = 0;
  const auto put = [&](const char* kind, const std::string& id) {
    processor["pair"].push_back(
        Json::object({{kind, {{"id", id}, {"type_id", segment}}}}));
  };
  const auto put_token = [&](const std::string& name) {
    if (name.empty()) return;
    put("SpecialToken", name);
    processor["special_tokens"][name] = {
        {"id", name},
        {"ids", Json::array({added.named(name)["id"]})},
        {"tokens", Json::array({added.named(name)["content"]})}};
  };
  put_token(opening);
  put("Sequence", "A");
  put_token(closing);
  processor["single"] = processor["pair"];
  segment = 1;
  if (opening != "cls_token") put_token(opening);
  put("Sequence", "B");
  put_token(closing);
  return processor;
}

/// It has two separators between the texts of a pair, and one segment.
Json roberta_post_processor(const AddedTokens& added) {
  const auto token = [&](const char* name) {
    return Json::array({added.named(name)["content"], added.named(name)["id"]});
  };
  return {{"type", "RobertaProcessing"},
          {"cls", token("cls_token")},
          {"sep", token("sep_token")},
          {"trim_offsets", true},
          {"add_prefix_space", false}};
}

}  // namespace

std::vector<std::string> vocabulary_files(const std::filesystem::path& folder) {
  const auto* known = tokenizer_class_of(folder);
  return known == nullptr ? std::vector<std::string>() : known->files;
}

bool has_tokenizer(const std::filesystem::path& folder) {
  if (exists(folder / kDefinitionFile)) return true;
  const auto files = vocabulary_files(folder);
  return !files.empty() && std::ranges::all_of(files, [&](const auto& name) {
    return exists(folder / name);
  });
}

ConfigFile tokenizer_settings(const std::filesystem::path& folder) {
  ConfigFile own(folder / "tokenizer_config.json");
  if (exists(folder / kDefinitionFile) || !has_tokenizer(folder)) return own;
  auto settings = Json::parse(tokenizer_class_of(folder)->special_tokens);
  settings.update(own.json());
  if (own.value("added_tokens_decoder").is_null()) {
    settings.update(ConfigFile(folder / "special_tokens_map.json").json());
  }
  return own.with(settings);
}

std::string tokenizer_definition(const std::filesystem::path& folder) {
  if (exists(folder / kDefinitionFile) || !has_tokenizer(folder)) {
    return read_file(folder / kDefinitionFile);
  }
  const auto& known = *tokenizer_class_of(folder);
  const auto settings = tokenizer_settings(folder);
  auto definition = known.define(folder, settings);
  const AddedTokens added(folder, settings, definition["model"]["vocab"],
                          known.resets_flags);
  const auto if_asked = [&](const std::string& name) {
    const bool asked = settings.flag("add_" + name, false);
    return asked && !settings.value(name).is_null() ? name : "";
  };
  const bool encoder = Json::parse(known.special_tokens).contains("cls_token");
  definition["post_processor"] =
      encoder
          ? post_processor(added, "cls_token", "sep_token")
          : post_processor(added, if_asked("bos_token"), if_asked("eos_token"));
  if (encoder && known.define == byte_pairs) {
    definition["post_processor"] = roberta_post_processor(added);
  }
  definition["added_tokens"] = added.list();
  return to_text(definition);
}

}  // namespace ablate
