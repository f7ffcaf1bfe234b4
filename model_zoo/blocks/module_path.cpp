#include "model_zoo/blocks/module_path.h"

namespace ablate {

ModulePath ModulePath::operator/(const std::string& name) const {
  return ModulePath(model_, prefix_ + name + ".");
}

ModulePath ModulePath::operator/(std::int64_t number) const {
  return *this / std::to_string(number);
}

at::Tensor ModulePath::table(const std::string& name, std::int64_t rows,
                             std::int64_t columns) const {
  return model_.weights().get(path_of(name) + ".weight", {rows, columns});
}

Norm ModulePath::layer_norm(const std::string& name, std::int64_t size,
                            double epsilon, bool bias) const {
  const auto gain = model_.weights().get(path_of(name) + ".weight", {size});
  return LayerNorm{gain,
                   bias ? model_.weights().get(path_of(name) + ".bias", {size})
                        : gain.new_zeros({size}),
                   epsilon};
}

Norm ModulePath::rms_norm(const std::string& name, std::int64_t size,
                          double epsilon, bool offset) const {
  return RmsNorm{model_.weights().get(path_of(name) + ".weight", {size}),
                 epsilon, offset};
}

std::vector<Projections> ModulePath::projections(
    std::span<const ModuleShape> modules,
    const std::function<LinearForm(const ModuleShape&)>& form_of) const {
  std::vector<Projections> blocks;
  std::vector<const Linear*> inputs;
  for (const auto& module : modules) {
    auto form = form_of(module);
    form.quantizable = module.quantizable;
    const auto& linear = model_.add_linear(model_.weights().linear(
        path_of(module.name), module.out, module.in, form));
    const auto& target = module.targets.front();
    if (target == "o" || target == "down") {
      blocks.push_back({std::exchange(inputs, {}), &linear});
    } else {
      inputs.push_back(&linear);
    }
  }
  return blocks;
}

std::vector<Projections> ModulePath::projections(
    std::span<const ModuleShape> modules, LinearForm form) const {
  return projections(modules, [&](const ModuleShape&) { return form; });
}

}  // namespace ablate
