// Compares with what adapters_reference.py recorded of PEFT and bitsandbytes.

#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/randn.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "model_zoo/tuning/export.h"
#include "model_zoo/tuning/tuned_model.h"
#include "tests/model_zoo/tensors.h"
#include "tests/parity/test_device.h"

namespace ablate::testing {
namespace {

TensorFile adapters_record(const std::string& name) {
  return read_safetensors(source_folder() / "tests/parity/adapters" /
                          (name + ".safetensors"));
}

TEST(Nf4, HasTheCodesAndValuesOfBitsandbytes) {
  const auto theirs = adapters_record("nf4").tensors;
  const auto& matrix = theirs.at("matrix");
  const auto rows = matrix.size(0);
  const auto values =
      dequantize(quantize_nf4(matrix, at::kFloat, at::kCPU), 0, rows);
  // Only the mean of the scales may differ, in its last bit.
  EXPECT_TRUE(values.allclose(theirs.at("values"), 1e-6, 1e-8));
  fmt::print("values: {:.1e} relative\n",
             relative_difference(values, theirs.at("values")));
  for (const auto& precision : precision_names()) {
    const auto [type, device, nf4] = test_placement(precision);
    const auto ours = quantize_nf4(matrix, type, device);
    for (const auto& [name, codes] :
         NamedTensors{{"codes", ours.codes},
                      {"scale_codes", ours.scale_codes},
                      {"scale_levels", ours.scale_levels}}) {
      const auto& expected = theirs.at(name);
      EXPECT_TRUE(codes.cpu().slice(0, 0, expected.numel()).equal(expected))
          << name;
    }
    EXPECT_TRUE(dequantize(ours, 0, rows).cpu().equal(values.to(type)))
        << precision;
    EXPECT_TRUE(dequantize(ours, 64, 101)
                    .cpu()
                    .equal(values.slice(0, 64, 101).to(type)))
        << precision;
  }
}

/// The output, and the gradients of the input and of each parameter.
std::vector<at::Tensor> pass_through(Linear linear, const std::string& kind,
                                     const at::Tensor& x) {
  std::deque<Linear> linears;
  linears.push_back(std::move(linear));
  const auto parameters =
      attach_adapters(linears,
                      {.kind = kind.empty() ? "lora" : kind,
                       .modules = {kind.empty() ? "other" : "q"}},
                      1);
  at::manual_seed(0);
  for (const auto& one : parameters) {
    one.value.detach().add_(at::randn(one.value.sizes()).to(x.device()), 0.02);
  }
  const auto input = x.detach().requires_grad_();
  const auto y = linears[0](input);
  y.backward(at::randn(y.sizes()).to(y.options()));
  std::vector results{y.detach(), input.grad()};
  for (const auto& one : parameters) results.push_back(one.value.grad());
  return results;
}

/// At a size that is dequantised in several pieces, with few rows and many.
TEST(Nf4, ComputesAsItsValuesDoWhenTheyAreDense) {
  at::manual_seed(0);
  const auto matrix = at::randn({1100, 1030}).mul(0.02);
  for (const auto& precision : precision_names()) {
    const auto [type, device, nf4] = test_placement(precision);
    for (const auto& [kind, rows] :
         {std::pair("", 3), {"", 70}, {"lora", 70}, {"dora", 3}}) {
      Linear quantized("layers.0.q", matrix, {});
      quantized.compute_in(type);
      quantized.quantize(device);
      const auto x = at::randn({rows, 1030}).to(device, type);
      const auto expected =
          pass_through({"layers.0.q", quantized.weight().dense(), {}}, kind, x);
      const auto found = pass_through(std::move(quantized), kind, x);
      for (size_t i = 0; i < found.size(); ++i) {
        // Sums in another order may round to the next number of the type.
        EXPECT_LT(relative_difference(found[i], expected[i]),
                  type == at::kFloat ? 1e-5 : 0x1p-7)
            << precision << " " << kind << " " << rows << " " << i;
      }
    }
  }
}

/// A model, and an adapter that may end in "_nf4".
using AdapterCase = std::tuple<const char*, const char*>;

class AdapterParity : public ::testing::TestWithParam<AdapterCase> {
 protected:
  AdapterParity() {
    placement.nf4 = name.ends_with("_nf4");
    options.kind = name.substr(0, name.find("_nf4"));
    options.rank = facts["rank"];
    options.alpha = facts["alpha"];
    for (const auto& module : read_architecture(folder).modules) {
      options.modules.push_back(module.name);
      if (projection_of(module).feedforward)
        options.feedforward_modules.push_back(module.name);
    }
  }

  const at::Tensor& recorded(const std::string& part) const {
    return record.tensors.at(name + "/" + part);
  }

  void expect_recorded(const at::Tensor& ours, const std::string& part) const {
    const double difference = relative_difference(ours, recorded(part));
    EXPECT_LE(difference, 1e-4) << part;
    fmt::print("{}: {:.1e} relative\n", part, difference);
  }

  at::Tensor logits_of(const CausalModel& model) const {
    const Tokens source = facts["source"];
    return model.logits(std::vector<Sequence>{
        {tokens, tokens.size() - facts["wanted"].get<size_t>(), source}});
  }

  /// Singular vectors are known only up to their signs. So each B·A must be
  /// PEFT's, and then its A and B stand in for ours.
  void take_recorded_start(Parameters& parameters) const {
    std::vector<at::Tensor> ours;
    for (std::int64_t first = 0; auto& one : parameters) {
      ours.push_back(one.initial);
      one.initial = recorded("initial")
                        .narrow(0, first, one.value.numel())
                        .view(one.value.sizes());
      one.value.detach().copy_(one.initial);
      first += one.value.numel();
    }
    for (size_t a = 0; a < ours.size(); a += 2) {
      EXPECT_LE(relative_difference(
                    ours[a + 1].mm(ours[a]),
                    parameters[a + 1].initial.mm(parameters[a].initial)),
                1e-4)
          << parameters[a].name;
    }
  }

  /// With the reference's values, and in its order.
  Parameters adapt(Model& model) const {
    auto parameters = make_trainable(model, options, 0);
    std::ranges::sort(parameters, {}, &Parameter::name);
    if (parameters.front().initial.defined()) take_recorded_start(parameters);
    for (std::int64_t index = 0; const auto& one : parameters) {
      const auto value = one.value.detach();
      if (!one.initial.defined() && one.name.ends_with("lora_A.weight"))
        value.zero_();
      const auto wave = at::arange(value.numel()).add(index++).sin().mul(0.1);
      value.add_(wave.view(value.sizes()).to(value.device()));
    }
    return parameters;
  }

  void check_peft_folder(const std::filesystem::path& adapter) const {
    const auto& theirs = facts[name];
    const auto config = Json::parse(read_file(adapter / "adapter_config.json"));
    for (const auto& [key, value] : theirs["config"].items())
      EXPECT_EQ(config.at(key), value) << key;
    const auto tensors =
        read_safetensors(adapter / "adapter_model.safetensors").tensors;
    EXPECT_EQ(Json(tensors.begin()->first), theirs["first"]);
    std::vector<at::Tensor> values;
    auto shapes = Json::array();
    for (const auto& [key, tensor] : tensors) {
      values.push_back(tensor.flatten());
      shapes.push_back(tensor.sizes().vec());
    }
    EXPECT_EQ(shapes, theirs["shapes"]);
    expect_recorded(at::cat(values), "export");
  }

  std::string model_name = std::get<0>(GetParam());
  std::string name = std::get<1>(GetParam());
  std::filesystem::path folder = tiny_model(model_name);
  TensorFile record = adapters_record(model_name);
  Json facts = Json::parse(record.metadata.at("facts"));
  Tokens tokens = facts["tokens"];
  Placement placement = test_placement("fp32");
  AdapterOptions options;
};

TEST_P(AdapterParity, LogitsAndGradients) {
  for (const bool recomputes : {false, true}) {
    const auto model = load_model(folder, placement);
    if (recomputes) model->recompute_layers();
    const auto parameters = adapt(*model);
    const auto logits = logits_of(*model);
    expect_recorded(logits, "logits");
    const std::vector<std::int64_t> labels(tokens.begin(),
                                           tokens.begin() + logits.size(0));
    at::cross_entropy_loss(logits.cpu(), index_tensor(labels, at::kCPU))
        .backward();
    const auto& expected = recorded("gradients");
    std::vector<at::Tensor> gradients;
    for (std::int64_t first = 0; const auto& one : parameters) {
      gradients.push_back(one.value.grad().flatten());
      const auto own = expected.narrow(0, first, one.value.numel());
      EXPECT_LE(relative_difference(gradients.back(), own), 1e-4) << one.name;
      first += own.numel();
    }
    expect_recorded(at::cat(gradients), "gradients");
  }
}

/// run_exports keeps these folders, and has PEFT and transformers load them.
TEST_P(AdapterParity, WhatIsSavedOrWrittenForPeftGivesTheSameLogits) {
  const ScratchFolder scratch;
  const auto tuned = scratch / "tuned";
  save_tuning(tuned, options, adapt(*load_model(folder, placement)), 1);
  const auto logits =
      logits_of(*load_for_inference(folder, placement, tuned)).detach();
  expect_recorded(logits, "logits");

  const auto to =
      std::filesystem::path(
          environment_value("ABLATE_PARITY_EXPORTS").value_or(scratch.path())) /
      (model_name + "-" + name);
  const auto model = load_model(folder, {.nf4 = placement.nf4}, tuned);
  const Exported what{*model, tuned, folder};
  EXPECT_EQ(is_adapter_alone(what), name != "pissa_nf4");
  if (is_adapter_alone(what)) {
    create_directories(to / "adapter");
    export_adapter(what, folder, to / "adapter");
    if (!placement.nf4) check_peft_folder(to / "adapter");
  }
  create_directories(to / "merged");
  export_merged(what, to / "merged");
  expect_recorded(logits_of(*load_model(to / "merged", {})), "logits");
  write_safetensors(to / "ours.safetensors", {{{"logits", logits}}});
}

INSTANTIATE_TEST_SUITE_P(
    Models, AdapterParity,
    ::testing::Combine(::testing::Values("llama_variant", "gpt2", "bart"),
                       ::testing::Values("rslora", "pissa", "ia3", "lora_nf4",
                                         "rslora_nf4", "dora_nf4", "pissa_nf4",
                                         "ia3_nf4")),
    [](const auto& one) {
      return fmt::format("{}_{}", std::get<0>(one.param),
                         std::get<1>(one.param));
    });

}  // namespace
}  // namespace ablate::testing
