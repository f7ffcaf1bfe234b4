#include <ATen/ops/arange.h>
#include <gmock/gmock.h>

#include <random>

#include "common/errors.h"
#include "model_zoo/ops/rotary.h"
#include "model_zoo/tuning/export.h"
#include "model_zoo/tuning/tuned_model.h"
#include "model_zoo/weights/pytorch_file.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string with_header(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) +
         header + data;
}

at::Tensor some_logits(const std::filesystem::path& folder) {
  const Tokens tokens{5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  const Sequence all[] = {{tokens, 0}};
  return load_model(folder, {})->logits(all);
}

TEST(Safetensors, KeepsTypesShapesAndMetadataAtAnyAlignment) {
  const ScratchFolder scratch;
  const auto numbers = at::arange(6).view({2, 3});
  const TensorFile written{{{"a", numbers[0].to(at::kBFloat16)},
                            {"b", numbers.to(at::kFloat).t()},
                            {"c", numbers.slice(0, 0, 0)}},
                           {{"step", "7"}}};
  write_safetensors(scratch / "file", written);
  const auto read = read_safetensors(scratch / "file");
  EXPECT_EQ(read.metadata, written.metadata);
  for (const auto& [name, tensor] : written.tensors) {
    EXPECT_EQ(read.tensors.at(name).scalar_type(), tensor.scalar_type());
    EXPECT_TRUE(read.tensors.at(name).equal(tensor)) << name;
  }
}

TEST(Safetensors, DamageIsNamed) {
  const ScratchFolder scratch;
  const auto tensor = [](const std::string& type, const std::string& shape) {
    return R"({"x": {"dtype": ")" + type + R"(", "shape": )" + shape +
           R"(, "data_offsets": [0, 4]}})";
  };
  const std::string misfit = "a tensor's shape does not fit its bytes";
  for (const auto& [content, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"", "it is cut short"},
           {"version https://git-lfs", "it is cut short, or of another format"},
           {with_header("{x", ""), "its header is damaged"},
           {with_header(tensor("F32", "[1]"), "123"), "it is cut short"},
           {with_header(tensor("F32", "[2]"), "1234"), misfit},
           {with_header(tensor("F32", "[-1, -1]"), "1234"), misfit},
           {with_header(tensor("F32", "[4611686018427387905]"), "1234"),
            misfit},
           {with_header(tensor("F8", "[4]"), "1234"), "unsupported type F8"}}) {
    const auto path = scratch.write("file", content);
    EXPECT_THAT(error_of([&] { read_safetensors(path); }), EndsWith(cause));
  }
}

TEST(Weights, AreMappedUnlessTheyMustBeRounded) {
  const auto is_mapped = [](const char* model, at::ScalarType type) {
    Weights weights(tiny_model(model), {.type = type});
    const auto width = read_architecture(tiny_model(model)).hidden;
    return !weights.get("model.norm.weight", {width}).storage().resizable();
  };
  EXPECT_TRUE(is_mapped("llama", at::kFloat));
  EXPECT_FALSE(is_mapped("llama", at::kHalf));
  EXPECT_TRUE(is_mapped("llama_variant", at::kFloat));
  EXPECT_TRUE(is_mapped("mistral", at::kFloat));
}

TEST(PytorchFile, WhatIsNotATensorIsRefusedByName) {
  const ScratchFolder scratch;
  const auto path =
      scratch.write("model.bin", "\x80\2cargparse\nNamespace\n)R.");
  EXPECT_THAT(
      error_of([&] { read_pytorch_file(path); }),
      EndsWith(R"(it refers to the Python object "argparse.Namespace", )"
               "and only tensors are read"));
}

TEST(PytorchFile, DamageAnywhereIsRefusedOrStaysWithinTheFile) {
  const ScratchFolder scratch;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& file :
       {tiny_model("qwen2") / "pytorch_model.bin",
        tiny_model("mistral") / "pytorch_model-00001-of-00002.bin"}) {
    const auto whole = read_file(file);
    for (const size_t length : {size_t{0}, size_t{900}, whole.size() - 30}) {
      const auto path = scratch.write("cut.bin", whole.substr(0, length));
      EXPECT_THAT(error_of([&] { read_pytorch_file(path); }),
                  EndsWith("cut short"));
    }
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      auto damaged = whole;
      damaged[random() % 3000] = static_cast<char>(random());
      try {
        for (const auto& [name, tensor] :
             read_pytorch_file(scratch.write("damaged.bin", damaged))) {
          tensor.sum();
        }
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 50);
  }
}

/// The last logits of a long text, with these keys in config.json. A key whose
/// value is "absent" is taken out.
at::Tensor logits_with(const std::string& name, const std::string& changes,
                       size_t length = 60) {
  const ScratchFolder scratch;
  const auto folder = copy_of_tiny_model(name, scratch);
  auto config = ConfigFile(folder / "config.json").json();
  const auto parsed = Json::parse(changes);
  for (const auto& [key, value] : parsed.items()) {
    config[key] = value;
    if (value == "absent") config.erase(key);
  }
  write_json_file(folder / "config.json", config);
  Tokens tokens(length);
  for (size_t i = 0; auto& token : tokens)
    token = static_cast<Token>(i++ % 301);
  const at::NoGradGuard no_gradients;
  if (read_architecture(folder).kind == ModelKind::kEncoder) {
    const std::span<const Token> texts[] = {tokens};
    return load_encoder(folder, {})->encoder()->read(texts);
  }
  const Sequence last[] = {{tokens, length - 1, tokens}};
  return load_model(folder, {})->logits(last);
}

TEST(Config, MistralsWindowIsNoneIfNullAnd4096IfAbsent) {
  const auto with_window = [](const std::string& window) {
    return logits_with("mistral", R"({"sliding_window": )" + window + "}",
                       4200);
  };
  const auto none = with_window("null");
  const auto usual = with_window("4096");
  EXPECT_FALSE(none.equal(usual));
  EXPECT_TRUE(none.equal(with_window("5000")));
  EXPECT_TRUE(usual.equal(with_window(R"("absent")")));
}

TEST(Config, MistralsLayerTypesSayWhichLayersSlide) {
  const auto with_types = [](const std::string& kinds) {
    return logits_with("mistral", R"({"layer_types": )" + kinds + "}");
  };
  const auto all = with_types(R"(["sliding_attention", "sliding_attention"])");
  const auto none = with_types(R"(["full_attention", "full_attention"])");
  const auto one = with_types(R"(["full_attention", "sliding_attention"])");
  EXPECT_TRUE(all.equal(with_types("null")));
  EXPECT_TRUE(
      none.equal(logits_with("mistral", R"({"sliding_window": null})")));
  EXPECT_FALSE(one.equal(all) || one.equal(none));
  for (const auto* wrong : {R"(["full_attention"])", R"("full_attention")",
                            R"(["full_attention", "chunked_attention"])"}) {
    EXPECT_THROW(with_types(wrong), InputError) << wrong;
  }
}

// Published checkpoints were saved by transformers 4, and the tiny ones by 5.
TEST(Config, OlderConfigsMeanTheSame) {
  for (const auto& [name, changes] :
       std::vector<std::pair<std::string, std::string>>{
           {"gemma", R"({"hidden_act": "gelu"})"},
           {"qwen2", R"({"layer_types": "absent"})"},
           {"gemma2", R"({"layer_types": "absent"})"},
           {"gemma3", R"({"layer_types": "absent", "rope_parameters": "absent",
              "rope_theta": 500, "rope_local_base_freq": 20,
              "rope_scaling": {"rope_type": "linear", "factor": 8}})"},
           {"phi3", R"({"rope_parameters": "absent", "rope_scaling":
              {"type": "su", "short_factor": [1, 1.5, 3]}})"},
           {"smollm3", R"({"rope_parameters": "absent", "rope_scaling": null,
              "no_rope_layers": "absent"})"},
           {"modernbert",
            R"({"layer_types": "absent", "rope_parameters": "absent",
              "global_rope_theta": 500, "local_rope_theta": 20})"},
           {"t5", R"({"scale_decoder_outputs": "absent",
              "tie_word_embeddings": "absent"})"},
           {"flan_t5", R"({"scale_decoder_outputs": false,
              "tie_word_embeddings": true})"}}) {
    EXPECT_TRUE(logits_with(name, changes).equal(logits_with(name, "{}")))
        << name;
  }
}

TEST(Config, PositionsAreThoseThatAModelComputesRightly) {
  EXPECT_EQ(read_architecture(tiny_model("phi3")).positions, 1024);
  EXPECT_EQ(read_architecture(tiny_model("roberta")).positions, 64);
}

TEST(Weights, Gemma3IsTakenOutOfACheckpointThatReadsImages) {
  const ScratchFolder scratch;
  const auto folder = copy_of_tiny_model("gemma3", scratch);
  write_json_file(folder / "config.json",
                  {{"model_type", "gemma3"},
                   {"text_config", ConfigFile(folder / "config.json").json()}});
  edit_weights(folder, [](NamedTensors& tensors) {
    NamedTensors whole{{"vision_tower.norm.weight", at::arange(4)}};
    for (const auto& [name, one] : tensors)
      whole["language_model." + name] = one;
    tensors = whole;
  });
  const auto expected = some_logits(tiny_model("gemma3"));
  EXPECT_TRUE(some_logits(folder).equal(expected));

  const auto options = on_every_module(folder, {});
  save_tuning(scratch / "tuned", options,
              make_trainable(*load_model(folder, {}), options, 0), 1);
  const auto model = load_model(folder, {}, scratch / "tuned");
  const Exported what{*model, scratch / "tuned", folder};
  EXPECT_FALSE(is_adapter_alone(what));
  create_directory(scratch / "merged");
  export_merged(what, scratch / "merged");
  EXPECT_EQ(ConfigFile(scratch / "merged/config.json").value("model_type"),
            "gemma3_text");
  EXPECT_LT(largest_difference(some_logits(scratch / "merged"), expected),
            1e-5);
}

TEST(Weights, Gpt2LoadsWithoutItsPrefixAndWithMaskBuffers) {
  const ScratchFolder scratch;
  const auto folder = copy_of_tiny_model("gpt2", scratch);
  edit_weights(folder, [](NamedTensors& tensors) {
    NamedTensors bare{{"h.0.attn.bias", at::arange(4).to(at::kByte)}};
    for (const auto& [name, tensor] : tensors) {
      bare[name.substr(std::strlen("transformer."))] = tensor;
    }
    tensors = bare;
  });
  EXPECT_TRUE(some_logits(folder).equal(some_logits(tiny_model("gpt2"))));
}

TEST(Config, BothDialectsOfRotarySettingsAgree) {
  const ScratchFolder scratch;
  const auto folder = copy_of_tiny_model("llama_variant", scratch);
  auto scaling = ConfigFile(folder / "config.json").value("rope_parameters");
  const auto theta = scaling["rope_theta"];
  scaling.merge_patch(
      {{"rope_theta", nullptr}, {"rope_type", nullptr}, {"type", "llama3"}});
  patch_json(folder / "config.json", {{"rope_parameters", nullptr},
                                      {"rope_theta", theta},
                                      {"rope_scaling", scaling}});
  EXPECT_TRUE(
      some_logits(folder).equal(some_logits(tiny_model("llama_variant"))));

  const auto linear = scratch.write(
      "linear.json", R"({"rope_scaling": {"type": "linear", "factor": 4}})");
  EXPECT_THAT(rotary_frequencies(ConfigFile(linear), 4),
              ::testing::ElementsAre(0.25F, ::testing::FloatEq(0.0025F)));
}

TEST(Config, WhatWouldBeComputedWronglyIsRefused) {
  for (const auto& [patch, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {R"({"model_type": "mamba"})", "'mamba' is not supported"},
           {R"({"rope_parameters": {"rope_type": "yarn"}})", "type 'yarn'"},
           {R"({"hidden_act": "gelu"})", "hidden_act"},
           {R"({"quantization_config": {"bits": 4}})", "quantised"},
           {R"({"num_key_value_heads": 3})", "do not fit together"},
           {R"({"hidden_size": "big"})", "hidden_size must be a positive"},
           {R"({"intermediate_size": 40})", "is Float [48, 32], but config"},
           {R"({"num_hidden_layers": 3})", "has no tensor model.layers.2."}}) {
    const ScratchFolder scratch;
    const auto folder = copy_of_tiny_model("llama", scratch);
    patch_json(folder / "config.json", Json::parse(patch));
    EXPECT_THAT(error_of([&] { load_model(folder, {}); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ablate::testing
