#include "model_zoo/hub/model_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "common/digest.h"
#include "common/errors.h"
#include "model_zoo/hub/config_file.h"
#include "model_zoo/tokenizer/vocabulary.h"

namespace ablate {
namespace {

/// In order of preference. Each may have an index of shards in its place.
constexpr const char* kWeightsFiles[] = {"model.safetensors",
                                         "pytorch_model.bin"};
constexpr auto kIndexSuffix = ".index.json";

std::vector<std::string> shard_names(const std::filesystem::path& index) {
  const auto shards = ConfigFile(index).section("weight_map");
  std::set<std::string> names;
  for (const auto& name : shards.json()) {
    if (!name.is_string() || !stays_inside(name)) {
      shards.refuse(to_text(name) + " is not a file in the model's folder");
    }
    names.insert(name.get<std::string>());
  }
  return {names.begin(), names.end()};
}

}  // namespace

std::vector<std::string> weight_file_names(
    const std::filesystem::path& folder) {
  for (const std::string name : kWeightsFiles) {
    if (exists(folder / name)) return {name};
    const auto index = folder / (name + kIndexSuffix);
    if (exists(index)) return shard_names(index);
  }
  return {kWeightsFiles[0]};
}

ModelSource::ModelSource(const std::string& model, const std::string& revision,
                         const std::filesystem::path& base,
                         const HubOptions& hub)
    : model_(model), local_((base / model).lexically_normal()) {
  if (!std::filesystem::is_directory(local_)) {
    if (!is_repository_id(model)) {
      throw InputError(fmt::format(
          "there is no folder {}; give a checkpoint's folder or a Hub id such "
          "as openai-community/gpt2",
          local_.string()));
    }
    repository_.emplace(model, revision, hub);
  }
  require("config.json");
  fetch_tokenizer();
}

void ModelSource::fetch_tokenizer() {
  for (const char* name : {"generation_config.json", "tokenizer_config.json",
                           "chat_template.jinja"}) {
    fetch(name);
  }
  // Beside this, a vocabulary is not read, and so is no part of the identity.
  if (fetch("tokenizer.json")) return;
  // These come first, so that a cache with a vocabulary has them too.
  fetch("special_tokens_map.json");
  fetch("added_tokens.json");
  for (const auto& name : vocabulary_files(folder())) fetch(name);
}

void ModelSource::require_tokenizer() {
  if (has_tokenizer(folder())) return;
  const auto files = vocabulary_files(folder());
  if (files.empty() || (repository_ && !repository_->unreachable().empty())) {
    require("tokenizer.json");
  }
  throw InputError(fmt::format(
      "the model {} has no tokenizer.json, nor {} in its place; save its "
      "tokenizer to its folder with save_pretrained",
      model_, fmt::join(files, " and ")));
}

void ModelSource::fetch_weights() {
  require_tokenizer();
  for (const std::string name : kWeightsFiles) {
    if (fetch(name)) return;
    if (fetch(name + kIndexSuffix)) break;
  }
  for (const auto& name : weight_file_names(folder())) require(name);
}

std::filesystem::path ModelSource::folder() const {
  return repository_ ? repository_->snapshot() : local_;
}

Json ModelSource::identity() const {
  return repository_ ? repository_->commit() : sha256(to_text(versions_));
}

bool ModelSource::fetch(const std::string& name) {
  if (repository_) {
    if (!repository_->fetch(name)) return false;
    versions_[name] = repository_->commit();
    return true;
  }
  if (!std::filesystem::exists(local_ / name)) return false;
  inputs_.push_back(describe_input(local_ / name));
  versions_[name] = inputs_.back().sha256;
  return true;
}

void ModelSource::require(const std::string& name) {
  if (fetch(name)) return;
  if (repository_ && !repository_->unreachable().empty()) {
    throw ModelUnreachable(fmt::format(
        "{} of {} is not in the cache, and {}; go online, or set model to a "
        "local folder",
        name, model_, repository_->unreachable()));
  }
  const bool needs_whole = name == "config.json" || name == kWeightsFiles[0];
  if (needs_whole && fetch("adapter_config.json")) {
    throw InputError(fmt::format(
        "{} is an adapter, and no whole model; give the folder that `ablate "
        "export RUN --merged` writes, or merge it with PEFT's merge_and_unload",
        model_));
  }
  throw InputError(fmt::format(
      "the model {} has no {}; load it in transformers and write it to a "
      "folder with save_pretrained",
      model_, name));
}

}  // namespace ablate
