#include "model_zoo/hub/model_source.h"

#include <fmt/format.h>

#include <set>

#include "model_zoo/hub/config_file.h"
#include "schema/digest.h"
#include "schema/errors.h"

namespace ablate {
namespace {

constexpr auto kWeightsFile = "model.safetensors";
constexpr auto kWeightsIndex = "model.safetensors.index.json";

}  // namespace

std::vector<std::string> weight_file_names(
    const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / kWeightsFile) ||
      !std::filesystem::exists(folder / kWeightsIndex)) {
    return {kWeightsFile};
  }
  const auto shards = ConfigFile(folder / kWeightsIndex).section("weight_map");
  std::set<std::string> names;
  for (const auto& name : shards.json()) {
    if (!name.is_string() || !stays_inside(name)) {
      shards.refuse(to_text(name) + " is not a file in the model's folder");
    }
    names.insert(name.get<std::string>());
  }
  return {names.begin(), names.end()};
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
  for (const char* name : {"generation_config.json", "tokenizer_config.json",
                           "chat_template.jinja", "tokenizer.json"}) {
    fetch(name);
  }
}

void ModelSource::fetch_weights() {
  if (!versions_.contains("tokenizer.json")) require("tokenizer.json");
  if (fetch(kWeightsFile)) return;
  fetch(kWeightsIndex);
  for (const auto& name : weight_file_names(folder())) require(name);
}

std::filesystem::path ModelSource::folder() const {
  return repository_ ? repository_->snapshot() : local_;
}

Json ModelSource::identity() const { return sha256(to_text(versions_)); }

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
    throw InputError(fmt::format(
        "{} of {} is not in the cache, and {}; go online, or set model to a "
        "local folder",
        name, model_, repository_->unreachable()));
  }
  throw InputError(fmt::format(
      "the model {} has no {}; load it in transformers and write it to a "
      "folder with save_pretrained",
      model_, name));
}

}  // namespace ablate
