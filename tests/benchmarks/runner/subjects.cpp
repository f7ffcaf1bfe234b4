#include "tests/benchmarks/runner/subjects.h"

#include <ATen/Context.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <fmt/format.h>

#include <random>

#include "model_zoo/families/family.h"
#include "tests/benchmarks/runner/jobs.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {

namespace {

Json chemical_disease_settings() {
  return Json::parse(R"({
    "rank": 8, "alpha": 16, "lr": 0.002, "lr_ratio": 4, "epochs": 1, "batch": 4,
    "micro_batch": 2, "max_new_tokens": 64, "generation_batch": 8,
    "device": "cpu",
    "tasks": {"cdr": {
      "fields": ["chemical", "disease"],
      "question": "Which chemicals induce which diseases? List each as (chemical, disease).",
      "entity_types": {
        "Chemical": "Which chemicals are named? List each as (chemical).",
        "Disease": "Which diseases are named? List each as (disease)."}}}})");
}

/// JSON Lines. The tiny tokenizer takes about one token for a letter.
std::string made_up_abstracts(int count, unsigned seed) {
  std::mt19937 random(seed);
  const auto word = [&] {
    std::string letters(4 + (random() % 6), ' ');
    for (char& letter : letters)
      letter = static_cast<char>('a' + (random() % 26));
    return letters;
  };
  std::string lines;
  for (int number = 0; number < count; ++number) {
    Json document;
    std::string text;
    for (int pair = 0; pair < 2; ++pair) {
      const auto chemical = word();
      const auto disease = word();
      text += fmt::format("{} caused {}. ", chemical, disease);
      document["relations"].push_back(Json::array({chemical, disease}));
      document["entities"].push_back(
          {{"text", chemical}, {"type", "Chemical"}});
      document["entities"].push_back({{"text", disease}, {"type", "Disease"}});
    }
    for (const size_t length = 750 + (random() % 300); text.size() < length;) {
      text += word() + ' ';
    }
    document["text"] = text;
    lines += to_text(document) + '\n';
  }
  return lines;
}

Json mistral_config(const std::string& shape) {
  auto config = Json::parse(R"({
    "model_type": "mistral", "dtype": "bfloat16", "vocab_size": 32000,
    "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 8, "rms_norm_eps": 1e-5,
    "max_position_embeddings": 32768, "rope_theta": 1e6, "sliding_window": null,
    "bos_token_id": 0, "eos_token_id": 1})");
  if (shape == "7b") return config;
  if (shape != "small") throw std::runtime_error("--shape is 7b or small");
  config.update(Json::parse(R"({
    "vocab_size": 1024, "hidden_size": 128, "intermediate_size": 448,
    "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1})"));
  return config;
}

}  // namespace

Json bc5cdr_settings(int training_documents, int test_documents) {
  const auto corpus = public_data("bc5cdr");
  if (!corpus) {
    throw std::runtime_error(
        "set ABLATE_DATA to the folder that `ablate data fetch bc5cdr` fills");
  }
  auto settings = chemical_disease_settings();
  settings["model"] = kSmallModel;
  settings["tasks"]["cdr"].update(
      {{"reader", "pubtator"},
       {"train", *corpus / "CDR_TrainingSet.PubTator.txt"},
       {"test", *corpus / "CDR_TestSet.PubTator.txt"},
       {"limit", {{"train", training_documents}, {"test", test_documents}}}});
  return settings;
}

void write_random_mistral(const std::filesystem::path& folder,
                          const std::string& shape) {
  for (const char* name : {"tokenizer.json", "tokenizer_config.json"}) {
    copy_file(tiny_model("mistral") / name, folder / name);
  }
  write_json_file(folder / "config.json", mistral_config(shape));
  const auto sizes = read_architecture(folder);

  // Each matrix is another stretch of these, since drawing 7 billion is slow.
  constexpr std::int64_t kShift = 1009;
  at::manual_seed(0);
  const auto numbers =
      at::randn((sizes.vocabulary * sizes.hidden) + (1000 * kShift),
                at::kBFloat16)
          .mul_(0.02);
  std::int64_t start = 0;
  const auto matrix = [&](std::int64_t out, std::int64_t in) {
    return numbers.narrow(0, start += kShift, out * in).view({out, in});
  };
  const auto gain = at::ones(sizes.hidden, at::kBFloat16);

  Json index{{"metadata", Json::object()}};
  const auto write_shard = [&](std::int64_t number,
                               const NamedTensors& tensors) {
    const auto file = fmt::format("model-{:05}.safetensors", number);
    write_safetensors(folder / file, {tensors, {{"format", "pt"}}});
    for (const auto& [name, tensor] : tensors) index["weight_map"][name] = file;
  };
  for (std::int64_t layer = 0; layer < sizes.layers; ++layer) {
    const auto prefix = fmt::format("model.layers.{}.", layer);
    NamedTensors tensors{{prefix + "input_layernorm.weight", gain},
                         {prefix + "post_attention_layernorm.weight", gain}};
    for (const auto& [name, out, in, targets, quantizable] : sizes.modules) {
      tensors[prefix + name + ".weight"] = matrix(out, in);
    }
    write_shard(layer, tensors);
  }
  write_shard(
      sizes.layers,
      {{"model.embed_tokens.weight", matrix(sizes.vocabulary, sizes.hidden)},
       {"lm_head.weight", matrix(sizes.vocabulary, sizes.hidden)},
       {"model.norm.weight", gain}});
  write_file_atomically(folder / "model.safetensors.index.json",
                        to_text(index));
}

bool RandomStudy::is_asked_for(const std::vector<std::string>& arguments) {
  return option(arguments, "--device", "cpu") != "cpu" ||
         !option(arguments, "--shape", "").empty();
}

RandomStudy::RandomStudy(const std::vector<std::string>& arguments,
                         int documents)
    : settings(chemical_disease_settings()),
      on_gpu(option(arguments, "--device", "cpu") != "cpu"),
      small(option(arguments, "--shape", "7b") == "small") {
  if (small) documents = std::max(documents / 16, 4);
  const auto model = folder / "model";
  create_directory(model);
  write_random_mistral(model, option(arguments, "--shape", "7b"));
  settings.update({{"model", model},
                   {"device", option(arguments, "--device", "cpu")},
                   {"precision", option(arguments, "--precision", "bf16")},
                   {"rank", 64},
                   {"alpha", 128},
                   {"lr", 5e-5},
                   {"micro_batch", 4},
                   {"max_length", 2048}});
  settings["tasks"]["cdr"].update(
      {{"train", folder.write("train.jsonl", made_up_abstracts(documents, 1))},
       {"test", folder.write("test.jsonl", made_up_abstracts(documents, 2))}});
  fmt::print("{} parameters, {} abstracts, {} on {}\n",
             read_architecture(model).parameters(), documents,
             display(settings["precision"]), display(settings["device"]));
}

}  // namespace ablate::testing
