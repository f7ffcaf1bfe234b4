#include "model_zoo/adapters/adapters.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/grad_mode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/table.h"

namespace ablate {

namespace {

struct AdapterRow {
  std::string_view name;
  const AdapterKind& (*kind)();
};

#define ABLATE_ADAPTER_ROW(name) {#name, name##_kind},
constexpr AdapterRow kAdapters[] = {ABLATE_ADAPTERS(ABLATE_ADAPTER_ROW)};
#undef ABLATE_ADAPTER_ROW

Parameters attach(std::deque<Linear>& linears, const AdapterOptions& options,
                  std::uint64_t seed, const NamedTensors* saved) {
  const auto& kind = adapter_named(options.kind);
  const auto random = at::detail::createCPUGenerator(seed);
  Parameters parameters;
  for (auto& linear : linears) {
    const auto module = within_layer(linear.name());
    if (std::ranges::count(options.modules, module) == 0) continue;
    const ProjectionShape shape{
        linear.weight().size(0), linear.weight().size(1),
        std::ranges::count(options.feedforward_modules, module) > 0};
    linear.adapt(
        kind.make({linear, shape, options, random, saved, parameters}));
  }
  return parameters;
}

}  // namespace

Parameter& AdapterSite::add_parameter(const std::string& suffix,
                                      const at::Tensor& initial) const {
  auto value = initial.to(linear.weight().device(), at::kFloat,
                          /*non_blocking=*/false, /*copy=*/true,
                          at::MemoryFormat::Contiguous);
  parameters.push_back({name_of(suffix), value.requires_grad_()});
  return parameters.back();
}

std::string within_layer(const std::string& path) {
  for (auto dot = path.find('.'); dot != std::string::npos;
       dot = path.find('.', dot + 1)) {
    if (std::isdigit(path[dot + 1]) != 0) {
      return path.substr(path.find('.', dot + 1) + 1);
    }
  }
  return path;
}

std::string peft_pattern(const std::vector<std::string>& modules) {
  return fmt::format(R"(.*\.\d+\.({}))", fmt::join(modules, "|"));
}

std::vector<std::string> adapter_names() { return names_in(kAdapters); }

const AdapterKind* find_adapter(const std::string& name) {
  const auto* row = std::ranges::find(kAdapters, name, &AdapterRow::name);
  return row == std::end(kAdapters) ? nullptr : &row->kind();
}

const AdapterKind& adapter_named(const std::string& name) {
  if (const auto* kind = find_adapter(name)) return *kind;
  throw InputError(fmt::format("this version has no adapter '{}', only {}",
                               name, fmt::join(adapter_names(), ", ")));
}

Parameters attach_adapters(std::deque<Linear>& linears,
                           const AdapterOptions& options, std::uint64_t seed) {
  return attach(linears, options, seed, nullptr);
}

NamedTensors tensors_to_save(const Parameters& parameters) {
  NamedTensors tensors;
  for (const auto& one : parameters) {
    tensors[one.name] = one.value;
    if (one.initial.defined()) tensors[one.name + kInitialSuffix] = one.initial;
  }
  return tensors;
}

void restore_adapters(std::deque<Linear>& linears,
                      const AdapterOptions& options,
                      const NamedTensors& saved) {
  const at::NoGradGuard no_gradients;
  for (const auto& parameter : attach(linears, options, 0, &saved)) {
    parameter.value.copy_(saved.at(parameter.name));
  }
}

}  // namespace ablate
