#include "model_zoo/adapters/adapters.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "model_zoo/adapters/low_rank.h"
#include "model_zoo/table.h"
#include "model_zoo/weights/safetensors.h"
#include "schema/json.h"

namespace ablate {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AdapterOptions, kind, rank, alpha, dropout,
                                   lr_ratio, modules)

namespace {

struct AdapterKind {
  std::string_view name;
  std::unique_ptr<Adapter> (*make)(const AdapterSite&);
  bool uses_lr_ratio;
};

constexpr AdapterKind kAdapterKinds[] = {
    {"lora", make_lora, false},
    {"lora_plus", make_lora, true},
    {"dora", make_dora, false},
};

}  // namespace

std::vector<std::string> adapter_names() { return names_in(kAdapterKinds); }

bool uses_lr_ratio(const std::string& kind) {
  return entry_named(kAdapterKinds, kind, "adapter").uses_lr_ratio;
}

Parameters attach_adapters(std::deque<Linear>& linears,
                           const AdapterOptions& options, std::uint64_t seed) {
  const auto& kind = entry_named(kAdapterKinds, options.kind, "adapter");
  const auto random = at::detail::createCPUGenerator(seed);
  const double boost = kind.uses_lr_ratio ? options.lr_ratio : 1;
  Parameters parameters;
  for (auto& linear : linears) {
    if (std::ranges::any_of(options.modules, [&](const std::string& module) {
          return linear.name().ends_with("." + module);
        })) {
      linear.adapt(kind.make({linear, options, boost, random, parameters}));
    }
  }
  return parameters;
}

void save_adapters(const std::filesystem::path& file,
                   const AdapterOptions& options,
                   const Parameters& parameters) {
  TensorFile saved{
      .metadata = {{"format", "pt"}, {"ablate", to_text(options)}}};
  for (const auto& parameter : parameters) {
    saved.tensors[parameter.name] = parameter.value;
  }
  write_safetensors(file, saved);
}

void load_adapters(const std::filesystem::path& file,
                   std::deque<Linear>& linears) {
  const auto saved = read_safetensors(file);
  const AdapterOptions options = Json::parse(saved.metadata.at("ablate"));
  const at::NoGradGuard no_gradients;
  for (const auto& parameter : attach_adapters(linears, options, 0)) {
    parameter.value.copy_(saved.tensors.at(parameter.name));
  }
  for (auto& linear : linears) linear.merge_if_exact();
}

}  // namespace ablate
