#pragma once

// What a method of adaptation supplies. The rest of Ablate asks it, and knows
// no method by name.

#include <ATen/core/Generator.h>

#include "common/json.h"
#include "model_zoo/layers/linear.h"
#include "model_zoo/weights/weights.h"

namespace ablate {

/// Each kind reads `modules`, and those that AdapterKind::options() names.
struct AdapterOptions {
  std::string kind = "lora";
  std::int64_t rank = 8;
  double alpha = 16;
  double dropout = 0;
  double lr_ratio = 1;  // How much faster B learns than A, under LoRA+.
  std::vector<std::string> modules;  // Those to adapt, named within a layer.
  /// Those of them that end a feed-forward block.
  std::vector<std::string> feedforward_modules;
};
// With defaults, so that saved weights still load after an option is added.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AdapterOptions, kind, rank,
                                                alpha, dropout, lr_ratio,
                                                modules, feedforward_modules)

/// Before the name of each adapter's tensor, as in PEFT's files.
constexpr auto kPeftPrefix = "base_model.model.";
/// After the name of a parameter, for its Parameter::initial in a saved file.
constexpr auto kInitialSuffix = ".initial";

struct ProjectionShape {
  std::int64_t out = 0;
  std::int64_t in = 0;
  bool feedforward = false;  // It ends a feed-forward block.
};

/// All that an adapter is made from.
struct AdapterSite {
  Linear& linear;
  ProjectionShape shape;
  const AdapterOptions& options;
  const at::Generator& random;
  const NamedTensors* saved;  // Null unless trained values are being restored.
  Parameters& parameters;

  std::string name_of(const std::string& suffix) const {
    return kPeftPrefix + linear.name() + suffix;
  }

  /// Makes a copy of `initial` trainable, on the module's device. The reference
  /// lasts until the next call.
  Parameter& add_parameter(const std::string& suffix,
                           const at::Tensor& initial) const;
};

/// What an adapter adds to one projection in training.
struct AdapterCost {
  std::int64_t parameters = 0;
  // What the backward pass needs of each token:
  bool keeps_input = false;
  bool keeps_output = false;
  std::int64_t other_kept_numbers = 0;
};

struct PeftAdapter {
  Json config;  // The method's own part of adapter_config.json.
  NamedTensors tensors;
};

class AdapterKind {
 public:
  virtual ~AdapterKind() = default;

  /// The members of AdapterOptions that it reads. No others are in a job's key.
  virtual std::vector<std::string> options() const = 0;

  /// Settings whose usual defaults do not suit it, with those that do.
  virtual Json defaults() const { return Json::object(); }

  /// The largest rank with which it can adapt this.
  virtual std::int64_t most_rank(ProjectionShape /*shape*/) const {
    return std::numeric_limits<std::int64_t>::max();
  }

  /// Whether make() replaces the frozen weight.
  virtual bool replaces_weights() const { return false; }

  /// Whether its adapters are low-rank updates of the checkpoint's own weight,
  /// so that several can share that product.
  virtual bool shares_frozen_product() const { return false; }

  /// It must leave the projection's output as it was.
  virtual std::unique_ptr<Adapter> make(const AdapterSite& site) const = 0;

  virtual AdapterCost cost(const AdapterOptions& options,
                           ProjectionShape shape) const = 0;

  /// What PEFT needs to give the same output on the checkpoint's own weights.
  virtual PeftAdapter for_peft(const AdapterOptions& options,
                               NamedTensors saved) const = 0;
};

/// What follows the layer's number in a module's path.
std::string within_layer(const std::string& path);

/// A regular expression by which PEFT finds these modules in every layer.
std::string peft_pattern(const std::vector<std::string>& modules);

// The table of adapters. The file NAME.cpp defines NAME_kind() for each row.
// clang-format off
#define ABLATE_ADAPTERS(ROW) \
  ROW(lora)                  \
  ROW(lora_plus)             \
  ROW(rslora)                \
  ROW(dora)                  \
  ROW(pissa)                 \
  ROW(ia3)
// clang-format on

#define ABLATE_DECLARE_ADAPTER(name) const AdapterKind& name##_kind();
ABLATE_ADAPTERS(ABLATE_DECLARE_ADAPTER)
#undef ABLATE_DECLARE_ADAPTER

}  // namespace ablate
