// The CUDA forms on the stand-in device. tests/parity runs there too.

#include <ATen/Context.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include "model_zoo/decoding/beam.h"
#include "model_zoo/decoding/cache.h"
#include "model_zoo/heads/tagger.h"
#include "model_zoo/ops/self_check.h"
#include "model_zoo/tuning/tuned_model.h"
#include "runners/kit/training/answer_loss.h"
#include "runners/kit/training/checkpoint_choice.h"
#include "tests/model_zoo/decoding.h"
#include "tests/model_zoo/stand_in/stand_in.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;

constexpr auto kFlash = "aten::_flash_attention_forward";
constexpr auto kEfficient = "aten::_efficient_attention_forward";

/// With shared beginnings, and longer than a page of the cache and a window.
std::vector<Tokens> branching_prompts() {
  std::vector<Tokens> prompts{{9}};
  for (const Token step : {7, 11, 13, 17}) {
    auto& tokens = prompts.emplace_back(20 + step, 5);
    while (tokens.size() < 50) tokens.push_back((tokens.back() + step) % 300);
  }
  prompts.push_back(prompts.back());
  return prompts;
}

/// A tiny model whose adapters are away from zero, and some items to learn.
struct Learner {
  Learner(const std::string& name, const Placement& placement,
          AdapterOptions options = {})
      : model(load_model(tiny_model(name), placement)) {
    if (options.modules.empty()) {
      options = on_every_module(tiny_model(name), options);
    }
    parameters = make_trainable(*model, options, 1);
    at::manual_seed(0);
    for (const auto& one : parameters) {
      one.value.detach().add_(at::randn(one.value.sizes()).to(placement.device),
                              0.05);
    }
    for (const auto& tokens : branching_prompts()) {
      if (tokens.size() > 1) items.push_back({{tokens, 30, tokens}});
    }
  }

  at::Tensor gradients() const {
    const std::vector<size_t> all{0, 1, 2, 3, 4};
    AnswerLoss(*model, items).loss(all, all).mul(256).backward();
    std::vector<at::Tensor> found;
    for (const auto& one : parameters) {
      found.push_back(std::exchange(one.value.mutable_grad(), {}).flatten());
    }
    return at::cat(found);
  }

  std::unique_ptr<CausalModel> model;
  Parameters parameters;
  std::vector<AnswerLoss::Item> items;
};

TEST(StandIn, RefusesWhatAGpuWould) {
  const auto device = stand_in_device();
  const auto host = at::ones({8, 8});
  const auto matrix = host.to(device);
  EXPECT_THROW(matrix.add(host), c10::Error);
  EXPECT_THROW(matrix.mm(host), c10::Error);
  EXPECT_THROW(matrix.index_select(0, index_tensor({0}, at::kCPU)), c10::Error);
  EXPECT_THROW(matrix.mm(matrix.to(at::kHalf)), c10::Error);
  const auto attend = [&](at::ScalarType type, std::int64_t size,
                          at::ScalarType lengths) {
    const auto x = at::ones({2, 1, size}, type).to(device);
    const auto starts = index_tensor({0, 2}, device, lengths);
    at::_flash_attention_forward(x, x, x, starts, starts, 2, 2, 0, true, false);
  };
  attend(at::kHalf, 8, at::kInt);
  EXPECT_THROW(attend(at::kFloat, 8, at::kInt), c10::Error);
  EXPECT_THROW(attend(at::kHalf, 12, at::kInt), c10::Error);
  EXPECT_THROW(attend(at::kHalf, 8, at::kLong), c10::Error);
  stand_in_device({.ampere = false});
  EXPECT_THROW(attend(at::kHalf, 8, at::kInt), c10::Error);
  EXPECT_FALSE(multiplies_in(at::kBFloat16, device));
}

TEST(StandIn, CountsLaunchesBytesAndSyncs) {
  const auto x = at::ones({4, 8}).to(stand_in_device());
  EXPECT_EQ(take_counts().syncs, 1);
  x.t().mm(x.add(x[0]));
  const auto counts = take_counts();
  EXPECT_EQ(counts.launches, 2);
  EXPECT_EQ(counts.bytes, 4 * ((32 + 8 + 32) + (32 + 32 + 64)));
  EXPECT_EQ(counts.syncs, 0);
  EXPECT_EQ(x.sum().item<float>(), 32);
  EXPECT_EQ(take_counts().syncs, 1);
}

TEST(GpuPath, TrainsAsTheCpuDoesWithSharedPrefixes) {
  for (const auto* name :
       {"mistral", "gemma", "gemma2", "gpt2", "bart", "t5"}) {
    for (const AdapterOptions& options :
         {AdapterOptions{"lora"}, AdapterOptions{"dora"},
          AdapterOptions{kFullTuning}}) {
      const auto device = stand_in_device();
      const auto expected = Learner(name, {}, options).gradients();
      const Learner learner(name, {at::kFloat, device}, options);
      EXPECT_LT(relative_difference(learner.gradients(), expected), 2e-5);
      while (learner.model->recompute_more_layers()) {
        EXPECT_LT(relative_difference(learner.gradients(), expected), 2e-5)
            << name << " " << options.kind;
      }
    }
  }
}

TEST(GpuPath, AdaptsOnlySomeProjections) {
  const auto device = stand_in_device();
  const AdapterOptions options{
      .kind = "dora",
      .modules = {"self_attn.q_proj", "self_attn.v_proj", "mlp.up_proj"}};
  EXPECT_LT(relative_difference(
                Learner("qwen2", {at::kFloat, device}, options).gradients(),
                Learner("qwen2", {}, options).gradients()),
            2e-5);
}

TEST(GpuPath, DropoutIsThatOfThePlainFormsAndSurvivesRecomputing) {
  for (const auto* kind : {"lora", "dora"}) {
    const auto gradients = [&](at::ScalarType type, bool recompute) {
      const Learner learner("llama", {type, stand_in_device()},
                            {.kind = kind, .dropout = 0.3});
      if (recompute) learner.model->recompute_layers();
      return learner.gradients();
    };
    const auto fast = gradients(at::kFloat, true);
    const auto rounded = gradients(at::kHalf, true);
    const PlainComputation plain;
    const auto expected = gradients(at::kFloat, false);
    EXPECT_LT(relative_difference(fast, expected), 2e-5) << kind;
    EXPECT_LT(relative_difference(rounded, expected), 0x1p-6) << kind;
  }
}

TEST(GpuPath, TagsAsTheCpuDoesWithACrfAndALexicon) {
  const auto device = stand_in_device();
  const TaggerInput input{
      {{2, 7, 8, 3}}, {1, 2}, {-1, -1, 0, 1, 2, -1, -1, -1}};
  const std::vector inputs{&input};
  const auto tagged = [&](at::Device place) {
    at::manual_seed(0);
    Tagger tagger(load_encoder(tiny_model("bert"), {at::kFloat, place}),
                  {.tags = 3,
                   .allowed = at::ones({4, 4}, at::kBool),
                   .word_vectors = at::randn({3, 5})});
    const auto parameters = make_trainable(tagger.model(), {kFullTuning}, 0);
    tagger.loss(inputs, std::vector<Tags>{{0, 2}}).backward();
    std::vector<at::Tensor> found;
    for (const auto& one : parameters) {
      found.push_back(one.value.grad().flatten());
    }
    return std::pair(at::cat(found), tagger.best_tags(inputs));
  };
  const auto [gradients, tags] = tagged(device);
  const auto [expected_gradients, expected_tags] = tagged(at::kCPU);
  EXPECT_LT(relative_difference(gradients, expected_gradients), 2e-5);
  EXPECT_EQ(tags, expected_tags);
}

TEST(GpuPath, AttentionDropoutSurvivesRecomputing) {
  for (const Placement& placement :
       {Placement{}, Placement{at::kHalf, stand_in_device()},
        Placement{at::kFloat, stand_in_device()}}) {
    for (const auto* name : {"bart", "t5"}) {
      const auto gradients = [&](double rate, bool recompute) {
        const Learner learner(name, placement, {kFullTuning});
        learner.model->set_dropout(0, rate);
        if (recompute) learner.model->recompute_layers();
        return learner.gradients();
      };
      const auto kept = gradients(0.3, false);
      EXPECT_LT(relative_difference(gradients(0.3, true), kept), 2e-3) << name;
      EXPECT_GT(relative_difference(gradients(0, false), kept), 2e-2) << name;
    }
  }
}

TEST(GpuPath, ALayerTakesOneCallOfAttentionAndNoSync) {
  for (const bool ampere : {true, false}) {
    // A V100 trains Mistral's windows in the plain form.
    const Learner learner(ampere ? "mistral" : "llama",
                          {at::kHalf, stand_in_device({.ampere = ampere})});
    take_counts();
    learner.gradients();
    auto counts = take_counts();
    EXPECT_EQ(counts.launches_of[kFlash], ampere ? 2 : 0);
    EXPECT_EQ(counts.launches_of[kEfficient], ampere ? 0 : 2);
    EXPECT_EQ(counts.syncs, 0);
  }
}

TEST(GpuPath, DecodesAsTheCpuDoes) {
  const auto prompts = branching_prompts();
  std::vector<DecodingPrompt> beam_prompts;
  beam_prompts.reserve(prompts.size());
  for (const auto& tokens : prompts) beam_prompts.push_back({tokens});
  for (const auto* name : {"llama", "mistral", "gemma2", "gpt2"}) {
    const auto decoded = [&](at::Device device) {
      const auto model = load_model(tiny_model(name), {at::kFloat, device});
      const auto first = decode_greedily(*model, prompts, {12});
      std::vector<Tokens> all;
      for (const auto& completions :
           {first,
            // These stop at different times, so rows are handed on.
            decode_greedily(*model, prompts,
                            {12, 3, {first[1].tokens[0], first[2].tokens[3]}}),
            search_beams(*model, beam_prompts,
                         {.width = 3, .max_new_tokens = 8, .end_token = 3})}) {
        for (const auto& one : completions) all.push_back(one.tokens);
      }
      return all;
    };
    EXPECT_EQ(decoded(stand_in_device()), decoded(at::kCPU)) << name;
  }
}

TEST(GpuPath, SequencesThatOutgrowTheirRowsMoveWhole) {
  const auto model =
      load_model(tiny_model("llama"), {at::kFloat, stand_in_device()});
  const at::NoGradGuard decoding;
  KeyValuePool pool(model->placement().device, /*growth=*/0);
  std::vector<Context> contexts(3);
  const auto prompts = branching_prompts();
  at::Tensor logits;
  for (const std::ptrdiff_t first : {0, 25}) {
    CachedBatch batch(pool);
    for (size_t i = 0; i < contexts.size(); ++i) {
      const auto start = prompts[i + 1].begin() + first;
      batch.add({&contexts[i], Tokens(start, start + 25)});
    }
    logits = model->logits(std::move(batch).finish());
  }
  std::vector<Sequence> whole;
  for (size_t i = 0; i < contexts.size(); ++i) {
    EXPECT_EQ(contexts[i].spans().size(), 1);
    whole.push_back({prompts[i + 1], 49});
  }
  EXPECT_LT(relative_difference(logits, model->logits(whole)), 1e-5);
}

TEST(GpuPath, OnlyOperationsAskForTheDevice) {
  const auto zoo = source_folder() / "model_zoo";
  for (const auto& file : std::filesystem::recursive_directory_iterator(zoo)) {
    const auto folder = file.path().parent_path().filename();
    if (!file.is_regular_file() || folder == "ops" || folder == "kernels") {
      continue;
    }
    for (const char* question : {"is_cpu(", "is_cuda(", "is_gpu(", "kCUDA",
                                 "is_vectorised(", "takes_cuda_forms("}) {
      EXPECT_EQ(read_file(file).find(question), std::string::npos) << file;
    }
  }
}

TEST(GpuPath, AStepOfDecodingSyncsOnceAndLeavesTheCacheInPlace) {
  for (const bool ampere : {true, false}) {
    const auto model = load_model(
        tiny_model("llama"), {at::kHalf, stand_in_device({.ampere = ampere})});
    const auto count = [&](size_t tokens) {
      take_counts();
      decode_greedily(*model, branching_prompts(), {tokens});
      return take_counts();
    };
    auto prompts = count(1);
    auto all = count(12);
    const auto more = [&](const char* name) {
      return all.launches_of[name] - prompts.launches_of[name];
    };
    const auto steps = more("aten::max");
    EXPECT_GT(steps, 1);
    EXPECT_EQ(all.syncs - prompts.syncs, steps);
    // The embeddings, and three of the last layer's wanted rows.
    EXPECT_EQ(more("aten::index_select"), 4 * steps);
  }
}

/// One that is left for a job to adapt.
Learner unadapted(const StandInOptions& options = {}) {
  return {"llama", {at::kFloat, stand_in_device(options)}, {.modules = {""}}};
}

/// The facts of a training job of two steps.
Json facts_of_training(const Learner& learner) {
  const ScratchFolder folder;
  const auto job = Json::parse(R"({
      "seed": 1, "checkpoint_seconds": 120, "gradient_checkpointing": false,
      "settings": {"epochs": 2, "batch": 5, "micro_batch": 5, "lr": 0.01,
        "schedule": "constant", "warmup": 0, "weight_decay": 0, "clip": 1,
        "precision": "fp32", "adapter": "lora", "rank": 2, "alpha": 4,
        "dropout": 0, "lr_ratio": 1, "modules": ["mlp.up_proj"]}})");
  const EventWriter events(folder / "events");
  fine_tune_each_epoch(
      {Json(job), folder.path(), events},
      {*learner.model, AnswerLoss(*learner.model, learner.items)}, nullptr);
  auto facts = Json::object();
  for (const auto& line : lines_of(folder / "events")) {
    const auto event = parse_event(line);
    if (const auto* found = std::get_if<FactsEvent>(&event)) {
      facts.update(found->facts);
    } else {
      facts["loss"] = std::get<PointsEvent>(event).metrics.at("loss");
    }
  }
  return facts;
}

TEST(SelfCheck, AJobTakesThePlainPathAndSaysSoIfAnOperatorIsAtFault) {
  const auto sound = facts_of_training(unadapted());
  EXPECT_FALSE(sound.contains("plain_gpu_path"));
  for (const auto& [options, cause] :
       {std::pair(StandInOptions{.wrong = kEfficient}, "attention differs"),
        {{.wrong = "aten::_fused_rms_norm_backward"}, "norms differs"},
        {{.wrong = "GateBackward"}, "differs"},
        {{.missing = "Join"}, "adapters failed"}}) {
    const auto facts = facts_of_training(unadapted(options));
    EXPECT_EQ(facts.at("plain_gpu_path"), true);
    EXPECT_THAT(display(facts.at("plain_gpu_path_cause")), HasSubstr(cause));
    EXPECT_NEAR(facts.at("loss"), sound.at("loss"), 1e-4);
  }
}

TEST(SelfCheck, FindsFlashAttentionATenthOffAndDrawsNothing) {
  for (const auto* wrong : {kFlash, "aten::_flash_attention_backward"}) {
    const auto device = stand_in_device({.wrong = wrong});
    const auto random = at::globalContext().defaultGenerator(device);
    const auto before = random.get_state();
    EXPECT_THAT(check_cuda_forms(at::kBFloat16, device),
                HasSubstr("attention differs"));
    EXPECT_TRUE(random.get_state().equal(before));
  }
}

TEST(GpuPath, LayersAreRecomputedOnlyWhenMemoryRunsOut) {
  const auto train = [](std::int64_t memory, std::int64_t& peak) {
    const auto learner = unadapted();
    stand_in_options().memory = memory;
    take_counts();
    auto facts = facts_of_training(learner);
    peak = take_counts().peak_memory;
    return facts;
  };
  std::int64_t peak = 0;
  const auto roomy = train(StandInOptions().memory, peak);
  EXPECT_FALSE(roomy.contains("recomputed_share_of_layers"));
  const auto tight = train(peak - 1, peak);
  EXPECT_EQ(tight.at("recomputed_share_of_layers"), 0.25);
  EXPECT_NEAR(tight.at("loss"), roomy.at("loss"), 1e-5);
  EXPECT_THROW(train(peak / 4, peak), c10::OutOfMemoryError);
}

}  // namespace
}  // namespace ablate::testing
