#include "model_zoo/tuning/export.h"

#include <fmt/format.h>

#include "model_zoo/hub/model_source.h"
#include "model_zoo/tuning/tuned_model.h"
#include "model_zoo/weights/mapped_file.h"
#include "schema/errors.h"
#include "schema/files.h"

namespace ablate {
namespace {

void write_json_file(const std::filesystem::path& file, const Json& content) {
  write_file_atomically(file, content.dump(2) + '\n');
}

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

}  // namespace

void export_adapter(const std::filesystem::path& tuned,
                    const std::filesystem::path& model_folder,
                    const std::string& base_model_name,
                    const std::filesystem::path& to) {
  const Tuning tuning(tuned);
  const auto& options = tuning.options;
  if (options.kind == kFullTuning) {
    throw InputError(
        "the run trained the whole model, so it has no adapter; pass --merged");
  }
  const auto model = load_model(model_folder, {});
  write_safetensors(to / "adapter_model.safetensors",
                    {tuning.tensors, {{"format", "pt"}}});
  write_json_file(to / "adapter_config.json",
                  {{"peft_type", "LORA"},
                   {"task_type", "CAUSAL_LM"},
                   {"base_model_name_or_path", base_model_name},
                   {"r", options.rank},
                   {"lora_alpha", options.alpha},
                   {"lora_dropout", options.dropout},
                   {"use_dora", options.kind == "dora"},
                   {"target_modules", options.modules},
                   {"fan_in_fan_out", model->linears().front().is_transposed()},
                   {"bias", "none"},
                   {"inference_mode", true}});
  copy_tokenizer(model_folder, to);
}

void export_merged(const std::filesystem::path& tuned,
                   const std::filesystem::path& model_folder,
                   const std::filesystem::path& to, std::int64_t shard_bytes) {
  const Tuning tuning(tuned);
  const bool whole = tuning.options.kind == kFullTuning;
  const auto model = whole ? load_model(model_folder, {}, tuned)
                           : load_model(model_folder, {});
  if (!whole) {
    restore_adapters(model->linears(), tuning.options, tuning.tensors);
  }
  // A checkpoint's names may differ from the modules', but not its memory.
  std::map<const void*, const Linear*> linears;
  for (const auto& linear : model->linears()) {
    linears[linear.weight().const_data_ptr()] = &linear;
  }
  ShardWriter shards(to, shard_bytes);
  for (const auto& [name, tensor] : model->weights().given()) {
    const auto found = linears.find(tensor.const_data_ptr());
    if (found == linears.end()) {
      shards.add(name, tensor.to(at::kFloat));
    } else {
      const auto merged = found->second->merged_weight();
      shards.add(name, found->second->is_transposed() ? merged.t() : merged);
    }
    release_pages(tensor);
  }
  shards.finish();

  auto config = ConfigFile(model_folder / "config.json").json();
  config["dtype"] = config["torch_dtype"] = "float32";
  write_json_file(to / "config.json", config);
  copy_tokenizer(model_folder, to);
}

}  // namespace ablate
