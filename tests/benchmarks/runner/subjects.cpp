#include "tests/benchmarks/runner/subjects.h"

#include <ATen/Context.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <fmt/format.h>

#include "model_zoo/families/family.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {

Json bc5cdr_settings(int training_documents, int test_documents) {
  const auto corpus = public_data("bc5cdr");
  if (!corpus) {
    throw std::runtime_error(
        "set ABLATE_DATA to the folder that `ablate data fetch bc5cdr` fills");
  }
  auto settings = Json::parse(R"({
    "rank": 8, "alpha": 16, "lr": 0.002, "lr_ratio": 4, "epochs": 1, "batch": 4,
    "micro_batch": 2, "max_new_tokens": 64, "generation_batch": 8,
    "device": "cpu",
    "tasks": {"cdr": {
      "reader": "pubtator", "fields": ["chemical", "disease"],
      "question": "Which chemicals induce which diseases? List each as (chemical, disease).",
      "entity_types": {
        "Chemical": "Which chemicals are named? List each as (chemical).",
        "Disease": "Which diseases are named? List each as (disease)."}}}})");
  settings["model"] = kSmallModel;
  settings["tasks"]["cdr"].update(
      {{"train", *corpus / "CDR_TrainingSet.PubTator.txt"},
       {"test", *corpus / "CDR_TestSet.PubTator.txt"},
       {"limit", {{"train", training_documents}, {"test", test_documents}}}});
  return settings;
}

void write_7b_model(const std::filesystem::path& folder) {
  for (const char* name : {"tokenizer.json", "tokenizer_config.json"}) {
    copy_file(tiny_model("mistral") / name, folder / name);
  }
  write_file_atomically(folder / "config.json", R"({
    "model_type": "mistral", "dtype": "bfloat16", "vocab_size": 32000,
    "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 8, "rms_norm_eps": 1e-5,
    "max_position_embeddings": 32768, "rope_theta": 1e6, "sliding_window": null,
    "bos_token_id": 0, "eos_token_id": 1})");
  const auto shape = read_architecture(folder);

  // Each matrix is another stretch of these, since drawing 7 billion is slow.
  constexpr std::int64_t kShift = 1009;
  at::manual_seed(0);
  const auto numbers =
      at::randn((shape.vocabulary * shape.hidden) + (1000 * kShift),
                at::kBFloat16)
          .mul_(0.02);
  std::int64_t start = 0;
  const auto matrix = [&](std::int64_t out, std::int64_t in) {
    return numbers.narrow(0, start += kShift, out * in).view({out, in});
  };
  const auto gain = at::ones(shape.hidden, at::kBFloat16);

  Json index{{"metadata", Json::object()}};
  const auto write_shard = [&](std::int64_t number,
                               const NamedTensors& tensors) {
    const auto file = fmt::format("model-{:05}.safetensors", number);
    write_safetensors(folder / file, {tensors, {{"format", "pt"}}});
    for (const auto& [name, tensor] : tensors) index["weight_map"][name] = file;
  };
  for (std::int64_t layer = 0; layer < shape.layers; ++layer) {
    const auto prefix = fmt::format("model.layers.{}.", layer);
    NamedTensors tensors{{prefix + "input_layernorm.weight", gain},
                         {prefix + "post_attention_layernorm.weight", gain}};
    for (const auto& [name, out, in, targets] : shape.modules) {
      tensors[prefix + name + ".weight"] = matrix(out, in);
    }
    write_shard(layer, tensors);
  }
  write_shard(
      shape.layers,
      {{"model.embed_tokens.weight", matrix(shape.vocabulary, shape.hidden)},
       {"lm_head.weight", matrix(shape.vocabulary, shape.hidden)},
       {"model.norm.weight", gain}});
  write_file_atomically(folder / "model.safetensors.index.json",
                        to_text(index));
}

}  // namespace ablate::testing
