#include "model_zoo/tuning/export.h"

#include <fmt/format.h>

#include "common/files.h"
#include "model_zoo/hub/model_source.h"
#include "model_zoo/tuning/tuned_model.h"
#include "model_zoo/weights/mapped_file.h"

namespace ablate {
namespace {

void copy_tokenizer(const std::filesystem::path& from,
                    const std::filesystem::path& to) {
  for (const char* name : kTokenizerFiles) {
    if (exists(from / name)) {
      write_file_atomically(to / name, read_file(from / name));
    }
  }
}

/// Writes tensors as they come, under the names that transformers looks for.
class ShardWriter {
 public:
  ShardWriter(std::filesystem::path folder, std::int64_t shard_bytes)
      : folder_(std::move(folder)), shard_bytes_(shard_bytes) {}

  void add(const std::string& name, const at::Tensor& tensor) {
    const auto bytes = tensor.numel() * tensor.element_size();
    if (held_bytes_ > 0 && held_bytes_ + bytes > shard_bytes_) write_shard();
    held_.tensors[name] = tensor;
    held_bytes_ += bytes;
    total_bytes_ += bytes;
  }

  void finish() {
    if (shards_ == 0) {
      write_safetensors(folder_ / "model.safetensors", held_);
      return;
    }
    write_shard();
    write_json_file(folder_ / "model.safetensors.index.json",
                    {{"metadata", {{"total_size", total_bytes_}}},
                     {"weight_map", weight_map_}});
  }

 private:
  void write_shard() {
    const auto file = fmt::format("model-{:05}.safetensors", ++shards_);
    write_safetensors(folder_ / file, held_);
    for (const auto& [name, tensor] : held_.tensors) weight_map_[name] = file;
    held_.tensors.clear();
    held_bytes_ = 0;
  }

  std::filesystem::path folder_;
  std::int64_t shard_bytes_;
  TensorFile held_{.metadata = {{"format", "pt"}}};
  std::int64_t held_bytes_ = 0;
  std::int64_t total_bytes_ = 0;
  int shards_ = 0;
  Json weight_map_;
};

void write_config(const Exported& what, const std::filesystem::path& to) {
  auto config = what.parts.config();
  config["dtype"] = config["torch_dtype"] = "float32";
  config.update(what.config_changes);
  write_json_file(to / "config.json", config);
}

/// The heads that PEFT saves whole beside an adapter.
constexpr std::string_view kSavedModules[] = {"bert.pooler.dense", "classifier",
                                              "head.dense",        "head.norm",
                                              "pre_classifier",    "score"};

/// The one of those that holds the tensor; empty if none does.
std::string module_of(const std::string& tensor) {
  for (const auto module : kSavedModules) {
    if (tensor.starts_with(fmt::format("{}.", module)))
      return std::string(module);
  }
  return "";
}

bool is_saved_whole(const std::string& tensor) {
  return !module_of(tensor).empty();
}

/// PEFT's name for the model's class.
const char* task_type_of(const Exported& what, ModelKind kind) {
  if (what.config_changes.contains("problem_type")) return "SEQ_CLS";
  if (kind == ModelKind::kEncoder) return "TOKEN_CLS";
  return kind == ModelKind::kEncoderDecoder ? "SEQ_2_SEQ_LM" : "CAUSAL_LM";
}

}  // namespace

bool is_adapter_alone(const Exported& what) {
  // PEFT would load the whole checkpoint, whose modules have other names.
  if (read_design(what.parts).own_config) return false;
  const auto* kind = find_adapter(Tuning(what.tuned).options.kind);
  // PEFT would quantise the checkpoint's weights, and not their replacements.
  return kind != nullptr &&
         !(kind->replaces_weights() && what.model.placement().nf4) &&
         std::ranges::all_of(what.model.weights().own_names(), is_saved_whole);
}

void export_adapter(const Exported& what, const std::string& base_model_name,
                    const std::filesystem::path& to) {
  const Tuning tuning(what.tuned);
  const auto& options = tuning.options;
  auto own = tuning.tensors;
  std::erase_if(own, [](const auto& named) {
    return !named.first.starts_with(kPeftPrefix);
  });
  auto [config, tensors] =
      adapter_named(options.kind).for_peft(options, std::move(own));
  std::set<std::string> heads;
  for (const auto& [name, tensor] : tuning.tensors) {
    if (!is_saved_whole(name)) continue;
    tensors[kPeftPrefix + name] = tensor;
    heads.insert(module_of(name));
  }
  write_safetensors(to / "adapter_model.safetensors",
                    {tensors, {{"format", "pt"}}});
  const auto kind = read_architecture(what.parts).kind;
  config.update(
      {{"task_type", task_type_of(what, kind)},
       {"base_model_name_or_path", base_model_name},
       {"target_modules", options.modules},
       {"fan_in_fan_out", what.model.linears().front().is_transposed()},
       {"inference_mode", true}});
  if (kind == ModelKind::kEncoder) {
    // As an ending, output.dense would take in attention.output.dense too.
    config["target_modules"] = peft_pattern(options.modules);
  }
  if (!heads.empty()) {
    config["modules_to_save"] = heads;
    write_config(what, to);
  }
  write_json_file(to / "adapter_config.json", config);
  copy_tokenizer(what.parts.folder, to);
}

std::string bitsandbytes_config(Model& model) {
  std::set<std::string> heads;
  for (const auto& [name, tensor] : model.weights().given()) {
    if (is_saved_whole(name)) heads.insert(module_of(name));
  }
  return fmt::format(
      "BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type=\"nf4\", "
      "bnb_4bit_use_double_quant=True{})",
      heads.empty() ? "" : ", llm_int8_skip_modules=" + to_text(heads));
}

void export_merged(const Exported& what, const std::filesystem::path& to,
                   std::int64_t shard_bytes) {
  restore_tuning(what.model, what.tuned);
  // A checkpoint's names may differ from the modules', but not its memory.
  std::map<const void*, std::function<at::Tensor()>> merged;
  for (const auto& linear : what.model.linears()) {
    merged[linear.unquantized_weight().const_data_ptr()] = [&linear] {
      const auto weight = linear.merged_weight();
      return linear.is_transposed() ? weight.t() : weight;
    };
    if (!linear.bias().defined()) continue;
    merged[linear.bias().const_data_ptr()] = [&linear] {
      return linear.merged_bias();
    };
  }
  ShardWriter shards(to, shard_bytes);
  for (const auto& [name, tensor] : what.model.weights().given()) {
    const auto found = merged.find(tensor.const_data_ptr());
    shards.add(name,
               found == merged.end() ? tensor.to(at::kFloat) : found->second());
    release_pages(tensor);
  }
  shards.finish();

  write_config(what, to);
  copy_tokenizer(what.parts.folder, to);
  if (what.parts.encoder.empty()) return;
  create_directory(to / "encoder");
  copy_tokenizer(what.parts.encoder, to / "encoder");
}

}  // namespace ablate
