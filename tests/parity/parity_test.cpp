// Compares with what make_reference.py recorded of transformers and PEFT.

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "common/user_folders.h"
#include "model_zoo/hub/model_source.h"
#include "model_zoo/tuning/export.h"
#include "model_zoo/tuning/tuned_model.h"
#include "runners/kit/training/trainer.h"
#include "tests/model_zoo/tensors.h"
#include "tests/parity/subjects.h"
#include "tests/parity/test_device.h"

namespace ablate::testing {
namespace {

constexpr double kTolerance = 1e-4;

std::optional<std::string> real_models_folder() {
  return environment_value("ABLATE_PARITY_EXPECTED");
}

std::filesystem::path expected_folder() {
  return real_models_folder().value_or(source_folder() /
                                       "tests/parity/expected");
}

std::vector<std::string> recorded_models() {
  std::vector<std::string> names;
  for (const auto& file :
       std::filesystem::directory_iterator(expected_folder())) {
    names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

/// The worst of several comparisons. Each must hold relative to the tensor's
/// largest value and, on the tiny models, in absolute terms as well.
class Differences {
 public:
  void add(const at::Tensor& ours, const at::Tensor& expected,
           const std::string& what) {
    const double absolute = largest_difference(ours, expected);
    const double relative = relative_difference(ours, expected);
    EXPECT_LE(relative, kTolerance) << what;
    EXPECT_TRUE(real_models_folder() || absolute <= kTolerance) << what;
    absolute_ = std::max(absolute_, absolute);
    relative_ = std::max(relative_, relative);
  }

  void print(const std::string& what) const {
    fmt::print("{}: {:.1e} absolute, {:.1e} relative\n", what, absolute_,
               relative_);
  }

 private:
  double absolute_ = 0;
  double relative_ = 0;
};

/// Two 16-bit computations round at different places, so they can agree no
/// better than either does with fp32. The reference's own error is the unit:
/// ours must be of that size, and no further than two units from the reference.
void expect_like_rounding(const at::Tensor& ours, const at::Tensor& theirs,
                          const at::Tensor& exact, const std::string& what) {
  const auto distance = [](const at::Tensor& a, const at::Tensor& b) {
    return a.cpu().to(at::kDouble).sub(b.cpu()).norm().item<double>();
  };
  const double unit = distance(theirs, exact);
  EXPECT_LE(distance(ours, theirs) / unit, 2) << what;
  EXPECT_LE(distance(ours, exact) / unit, 1.5) << what;
  EXPECT_GE(distance(ours, exact) / unit, 0.25) << what;
  fmt::print("{}: {:.2f} from the reference, {:.2f} from fp32\n", what,
             distance(ours, theirs) / unit, distance(ours, exact) / unit);
}

/// A row's mean changes no probability, yet it would be most of GPT-2's error,
/// and hide the rest.
at::Tensor centred(const at::Tensor& logits) {
  const auto wide = logits.to(at::kDouble);
  return wide.sub(wide.mean(-1, /*keepdim=*/true));
}

class Parity : public ::testing::TestWithParam<std::string> {
 protected:
  Parity() {
    for (const auto& name : facts["models"]) {
      ModelSource source(name, "main", source_folder() / "tests/parity");
      source.fetch_weights();
      folders.push_back(source.folder());
    }
    parts.folder = folders.front();
    if (folders.size() > 1) parts.encoder = folders.back();
    for (const auto& [name, tensor] : expected.tensors) {
      if (name.starts_with("own/")) own.push_back({name.substr(4), tensor});
    }
    save_tuning(scratch / "own", {kFullTuning}, own, 0);
    load("fp32", scratch / "own");
  }

  void load(const std::string& precision, const std::filesystem::path& tuned) {
    const auto placement = test_placement(precision);
    if (facts["kind"] == "tagger") {
      subject = std::make_unique<Labeller>(
          facts, load_encoder(parts, placement, tuned));
    } else {
      subject =
          std::make_unique<Writer>(facts, load_model(parts, placement, tuned));
    }
  }

  AdapterOptions options_for(const std::string& kind) {
    const auto& adapter = facts["adapter"];
    auto options =
        on_every_module(parts.folder, {.kind = kind,
                                       .rank = adapter["rank"],
                                       .alpha = adapter["alpha"],
                                       .lr_ratio = adapter["lr_ratio"]});
    return on_every_module(folders.back(), options);
  }

  /// The reference joined them into one tensor, in the order of their names.
  std::vector<at::Tensor> recorded(const std::string& name,
                                   const Parameters& parameters) const {
    std::vector<std::int64_t> sizes;
    for (const auto& one : parameters) sizes.push_back(one.value.numel());
    auto pieces = expected.tensors.at(name).split_with_sizes(sizes);
    for (size_t i = 0; i < pieces.size(); ++i) {
      pieces[i] = pieces[i].view(parameters[i].value.sizes());
    }
    return pieces;
  }

  /// LoRA+ starts as LoRA does, and so has its first gradients.
  static std::string first_step_of(const std::string& kind) {
    return kind == "lora_plus" ? "lora" : kind;
  }

  /// Attaches an adapter with the values that the reference started from.
  Parameters start(const std::string& kind) {
    auto parameters =
        attach_adapters(subject->model().linears(), options_for(kind), 0);
    std::ranges::sort(parameters, {}, &Parameter::name);
    const auto values = recorded(first_step_of(kind) + "/start", parameters);
    for (size_t i = 0; i < values.size(); ++i) {
      parameters[i].value.detach().copy_(values[i]);
    }
    return parameters;
  }

  at::Tensor loss() const {
    std::vector<size_t> all(subject->size());
    std::iota(all.begin(), all.end(), 0);
    return subject->loss(all, all);
  }

  void check_adapter(const std::string& kind) {
    const auto parameters = start(kind);
    loss().backward();
    Differences gradients;
    const auto theirs = recorded(first_step_of(kind) + "/gradient", parameters);
    for (size_t i = 0; i < theirs.size(); ++i) {
      gradients.add(parameters[i].value.grad(), theirs[i], parameters[i].name);
    }
    gradients.print("gradients");
    check_losses(kind, parameters);
  }

  void check_precision(const std::string& precision) {
    load(precision, scratch / "own");
    expect_like_rounding(centred(subject->logits()),
                         centred(expected.tensors.at(precision + "/logits")),
                         centred(expected.tensors.at("logits")),
                         precision + " logits");
    const auto parameters = start("dora");
    const double scale = facts["loss_scale"];
    loss().mul(scale).backward();
    std::vector<at::Tensor> ours;
    for (const auto& one : parameters) {
      ours.push_back(one.value.grad().div(scale).flatten());
    }
    expect_like_rounding(
        at::cat(ours), expected.tensors.at(precision + "/gradient"),
        expected.tensors.at("dora/gradient"), precision + " gradients");
  }

  void check_losses(const std::string& kind, const Parameters& parameters) {
    const auto& losses = expected.tensors.at(kind + "/losses");
    const auto& training = facts["training"];
    const EventWriter events(scratch / "events");
    Trainer(parameters, *subject,
            {.epochs = losses.size(0),
             .batch = subject->size(),
             .micro_batch = 2,
             .lr = training[kind == kFullTuning ? "full_lr" : "lr"],
             .schedule = facts["schedules"][kind],
             .warmup = training["warmup"],
             .weight_decay = training["weight_decay"],
             .clip = training["clip"]},
            scratch.path(), events)
        .run();
    const auto ours = losses.clone().fill_(NAN);
    for (const auto& line : lines_of(scratch / "events")) {
      const auto points = std::get<PointsEvent>(parse_event(line));
      ours[points.step - 1].fill_(points.metrics.at("loss"));
    }
    Differences differences;
    differences.add(ours, losses, "losses");
    differences.print("losses");
  }

  TensorFile expected =
      read_safetensors(expected_folder() / (GetParam() + ".safetensors"));
  Json facts = Json::parse(expected.metadata.at("facts"));
  ScratchFolder scratch;
  std::vector<std::filesystem::path> folders;
  ModelParts parts{""};
  Parameters own;  // What no checkpoint has, as the reference drew it.
  std::unique_ptr<Subject> subject;
};

TEST_P(Parity, TokensLogitsAndDecoding) {
  subject->check_outputs(parts);
  Differences logits;
  logits.add(subject->logits(), expected.tensors.at("logits"), "logits");
  logits.print("logits");
}

TEST_P(Parity, Lora) { check_adapter("lora"); }
TEST_P(Parity, LoraPlus) { check_adapter("lora_plus"); }
TEST_P(Parity, Dora) { check_adapter("dora"); }

TEST_P(Parity, DoraWithGradientCheckpointing) {
  subject->model().recompute_layers();
  check_adapter("dora");
}

TEST_P(Parity, Bf16) { check_precision("bf16"); }
TEST_P(Parity, Fp16) { check_precision("fp16"); }

TEST_P(Parity, Full) {
  const auto parameters = make_trainable(subject->model(), {kFullTuning}, 0);
  loss().backward();
  std::vector<at::Tensor> norms;
  norms.reserve(parameters.size());
  for (const auto& one : parameters) norms.push_back(one.value.grad().norm());
  Differences gradients;
  gradients.add(at::stack(norms), expected.tensors.at("full/gradient_norms"),
                "norms");
  gradients.print("gradient norms");
  check_losses(kFullTuning, parameters);
}

/// run_exports keeps these folders, and has PEFT and transformers load them.
TEST_P(Parity, AnExportedModelGivesTheSameLogits) {
  const std::filesystem::path kept =
      environment_value("ABLATE_PARITY_EXPORTS").value_or(scratch.path());
  const auto tuned = scratch / "tuned";
  for (const std::string kind : {"lora", "dora"}) {
    load("fp32", scratch / "own");
    auto parameters = start(kind);
    parameters.insert(parameters.end(), own.begin(), own.end());
    save_tuning(tuned, options_for(kind), parameters, 1);
    const auto logits = subject->logits().detach();

    load("fp32", tuned);
    Exported what{subject->model(), tuned, parts};
    if (facts.contains("tags"))
      what.config_changes["num_labels"] = facts["tags"];
    const auto to = kept / fmt::format("{}-{}", GetParam(), kind);
    create_directories(to / "merged");
    EXPECT_EQ(is_adapter_alone(what), parts.encoder.empty());
    if (is_adapter_alone(what)) {
      create_directory(to / "adapter");
      export_adapter(what, parts.folder, to / "adapter");
    }
    const auto bytes = 4 * read_architecture(parts).parameters();
    export_merged(what, to / "merged",
                  kind == "dora" && own.empty() ? bytes / 2 : 100 * bytes);
    write_safetensors(to / "ours.safetensors",
                      {{{"logits", logits}}, {{"folders", to_text(folders)}}});

    // Ablate reads a checkpoint's own head or cross-attention only as a tuning.
    if (own.empty()) {
      subject = std::make_unique<Writer>(
          facts, load_model(to / "merged", test_placement("fp32")));
    } else {
      load("fp32", to / "merged/model.safetensors");
    }
    Differences differences;
    differences.add(subject->logits(), logits, kind);
    EXPECT_EQ(read_file(to / "merged/tokenizer.json"),
              read_file(parts.folder / "tokenizer.json"));
    if (facts["kind"] != "decoder") continue;
    EXPECT_EQ(Chat(to / "merged").prompt("Rash?"),
              Chat(parts.folder).prompt("Rash?"));
  }
}

INSTANTIATE_TEST_SUITE_P(Models, Parity,
                         ::testing::ValuesIn(recorded_models()));

}  // namespace
}  // namespace ablate::testing
