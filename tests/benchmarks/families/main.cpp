// Each family's share of one core's sgemm in a step of LoRA, beside Llama's.
// All have random weights and one width, since the share grows with the width.
// Arguments choose families.

#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/randn.h>

#include <ctime>

#include "common/files.h"
#include "model_zoo/blocks/encoder.h"
#include "model_zoo/ops/products.h"
#include "model_zoo/tuning/tuned_model.h"
#include "runners/kit/training/memory.h"
#include "tests/benchmarks/figures.h"
#include "tests/support/files.h"

namespace ablate::testing {
namespace {

constexpr std::int64_t kTexts = 2;
constexpr std::int64_t kLength = 256;
constexpr std::int64_t kRank = 8;
constexpr int kRounds = 7;

/// With the keys of every family.
constexpr auto kSizes = R"({"vocab_size": 512, "hidden_size": 768,
    "intermediate_size": 2048, "num_hidden_layers": 3, "num_attention_heads": 12,
    "num_key_value_heads": 4, "head_dim": 64, "dim": 768, "n_layers": 3,
    "n_embd": 768, "n_layer": 3, "d_model": 768, "d_ff": 2048, "num_heads": 12,
    "num_layers": 2, "encoder_layers": 2, "decoder_layers": 2,
    "encoder_attention_heads": 12, "decoder_attention_heads": 12,
    "encoder_ffn_dim": 3072, "decoder_ffn_dim": 3072})";

constexpr auto kWideHeads =
    R"({"head_dim": 256, "num_attention_heads": 4, "num_key_value_heads": 2})";
constexpr auto kBertsBlock = R"({"intermediate_size": 3072})";

struct Subject {
  const char* model_type;
  const char* changes = "{}";  // To the proportions of its checkpoints.
  const char* name = model_type;
};

constexpr Subject kSubjects[] = {
    {"llama"},
    {"qwen3", R"({"head_dim": 128, "num_attention_heads": 8})"},
    {"gemma2", kWideHeads},
    {"gemma3_text", kWideHeads},
    {"phi3",
     R"({"head_dim": 96, "num_attention_heads": 8, "num_key_value_heads": 8})"},
    {"smollm3",
     R"({"head_dim": 128, "num_attention_heads": 6, "num_key_value_heads": 2})"},
    {"roberta", kBertsBlock},
    {"distilbert"},
    {"modernbert", R"({"intermediate_size": 1152})"},
    {"t5", R"({"d_ff": 3072})"},
    {"t5", R"({"feed_forward_proj": "gated-gelu"})", "flan-t5"},
    {"gpt2"},
    {"bart"}};

/// In processor time, so that a busy machine does not look slower.
double seconds_of(const std::function<void()>& action) {
  const auto start = std::clock();
  action();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Of a half's products that training cannot avoid, forward and backward. A
/// query sees `keys` on average.
std::int64_t flop_of(const Architecture& shape, std::int64_t keys) {
  std::int64_t each_token = 4 * shape.layer_parameters();
  for (const auto& module : shape.modules) {
    each_token += 6 * shape.layers * kRank * (module.in + module.out);
  }
  each_token += 12 * shape.layers * keys * shape.heads * shape.head_size;
  if (shape.kind != ModelKind::kEncoder) {
    each_token += 4 * shape.vocabulary * shape.hidden;
  }
  return kTexts * kLength * each_token;
}

class Step {
 public:
  explicit Step(const Subject& subject) {
    const ScratchFolder scratch;
    const auto design =
        design_from(ConfigFile(scratch.write("config.json", kSizes))
                        .with(Json::parse(subject.changes))
                        .with({{"model_type", subject.model_type}}));
    AdapterOptions options{.rank = kRank};
    const auto count = [&](const Architecture& shape, std::int64_t keys) {
      gigaflop += 1e-9 * static_cast<double>(flop_of(shape, keys));
      for (const auto& one : shape.modules) options.modules.push_back(one.name);
      drops_attention_ = shape.drops_attention;
    };
    if (design.encoder) {
      // Two of ModernBERT's three layers see about 113 keys of 256.
      const bool slides = subject.model_type == std::string("modernbert");
      count(design.encoder->shape, slides ? 161 : kLength);
    }
    if (design.decoder) {
      count(design.decoder->shape,
            (kLength / 2) + (design.encoder ? kLength : 0));
      auto writer = std::make_unique<CausalModel>(Weights(Placement()), design);
      writer_ = writer.get();
      model_ = std::move(writer);
    } else {
      model_ = std::make_unique<Model>(Weights(Placement()));
      model_->add_encoder(*design.encoder);
    }
    attach_adapters(model_->linears(), options, 0);
    for (Token i = 0; i < kTexts * kLength; ++i) tokens_.push_back(i % 509);
  }

  /// `dropout` is the study's model_dropout.
  void run(double dropout) const {
    model_->set_dropout(dropout, drops_attention_ ? dropout : 0);
    std::vector<std::span<const Token>> texts;
    std::vector<Sequence> sequences;
    for (std::int64_t i = 0; i < kTexts; ++i) {
      texts.push_back(std::span(tokens_).subspan(i * kLength, kLength));
      sequences.push_back({texts.back(), 0, texts.back()});
    }
    const auto loss = writer_ != nullptr ? writer_->loss(sequences, tokens_)
                                         : model_->encoder()->read(texts).sum();
    loss.backward();
  }

  double gigaflop = 0;

 private:
  std::unique_ptr<Model> model_;
  const CausalModel* writer_ = nullptr;  // The same, if it has a decoder.
  bool drops_attention_ = false;
  Tokens tokens_;
};

void compare_families(Scoreboard& board,
                      const std::vector<std::string>& chosen) {
  constexpr std::int64_t kSide = 2048;
  const auto matrix = at::randn({kSide, kSide});
  Figures figures;
  for (int round = 0; round < kRounds; ++round) {
    const double seconds =
        std::min(seconds_of([&] { matrix.mm(matrix); }),
                 seconds_of([&] { wide_product(matrix, matrix); }));
    figures.add("sgemm", 2e-9 * kSide * kSide * kSide / seconds);
  }
  const double limit = figures.show("sgemm", "GFLOP/s");
  const Step llama(kSubjects[0]);
  for (const auto& subject : std::span(kSubjects).subspan(1)) {
    const std::string name = subject.name;
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    const Step step(subject);
    const auto share = [&](const Step& one, double dropout) {
      return 100 * one.gigaflop / seconds_of([&] { one.run(dropout); }) / limit;
    };
    // In turns, since the processor's speed drifts.
    for (int round = 0; round < kRounds; ++round) {
      const double llamas = share(llama, 0);
      figures.add("llama, share of sgemm", llamas);
      figures.add(name, 100 * share(step, 0) / llamas);
      figures.add(name + " with dropout", 100 * share(step, 0.1) / llamas);
    }
    for (const auto& row : {name, name + " with dropout"}) {
      board.at_least(row + ", of Llama's share", figures.median(row), 90, "%");
    }
  }
  figures.show("llama, share of sgemm", "%");
}

}  // namespace
}  // namespace ablate::testing

int main(int count, char** words) {
  return ablate::Scoreboard::run([&](ablate::Scoreboard& board) {
    ablate::reuse_freed_memory();
    at::set_num_threads(1);
    ablate::testing::compare_families(board, {words + 1, words + count});
  });
}
