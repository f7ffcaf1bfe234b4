#include "model_zoo/weights/weights.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/digest.h"
#include "common/errors.h"
#include "model_zoo/hub/model_source.h"
#include "model_zoo/ops/device.h"
#include "model_zoo/weights/mapped_file.h"
#include "model_zoo/weights/pytorch_file.h"
#include "model_zoo/weights/resident.h"

namespace ablate {
namespace {

constexpr double kInitialSpread = 0.02;

/// It depends on the name, so that one part starts alike whatever others exist.
at::Tensor usual_start(const std::string& name, at::IntArrayRef shape,
                       std::uint64_t seed) {
  if (shape.size() == 1) {
    return at::full(shape, name.ends_with("weight") ? 1.0 : 0.0);
  }
  const auto digest = sha256(fmt::format("{} {}", seed, name));
  return at::empty(shape).normal_(0, kInitialSpread,
                                  at::detail::createCPUGenerator(std::stoull(
                                      digest.substr(0, 16), nullptr, 16)));
}

}  // namespace

Weights::Weights(const std::filesystem::path& source,
                 const Placement& placement)
    : source_(source), placement_(placement) {
  for (const auto& name : weight_file_names(source)) {
    const auto file = source / name;
    stored_.merge(resident_file(file, [&] {
      return name.ends_with(".bin") ? read_pytorch_file(file)
                                    : read_safetensors(file).tensors;
    }));
  }
}

void Weights::rename(const std::function<std::string(std::string)>& renamed) {
  for (auto& [name, tensor] : std::exchange(stored_, {})) {
    stored_.emplace(renamed(name), std::move(tensor));
  }
  stored_.erase("");
}

void Weights::start_from(const std::filesystem::path& tuned,
                         std::uint64_t seed) {
  if (!tuned.empty()) tuned_ = read_safetensors(tuned).tensors;
  seed_ = seed;
}

at::Tensor Weights::get(const std::string& name, at::IntArrayRef shape) {
  return source_.empty() ? own(name, shape) : give(name, shape, false);
}

Linear Weights::linear(const std::string& path, std::int64_t out,
                       std::int64_t in, LinearForm form,
                       const std::string& stored_as) {
  const auto& module = stored_as.empty() ? path : stored_as;
  const auto name = module + ".weight";
  const auto shape =
      form.transposed ? std::vector{in, out} : std::vector{out, in};
  const bool quantizes = placement_.nf4 && form.quantizable;
  if (quantizes) given_.try_emplace(name, source_of(name, shape));
  Linear linear(path, get(name, shape),
                form.bias ? get(module + ".bias", {out}) : at::Tensor(),
                form.transposed);
  linear.compute_in(placement_.type);
  if (quantizes) {
    linear.quantize(placement_.device);
    release_pages(given_.at(name));
  }
  return linear;
}

at::Tensor Weights::own(const std::string& name, at::IntArrayRef shape,
                        const at::Tensor& initial, bool exact) {
  if (!contains(name) && !tuned_.contains(name)) {
    stored_[name] =
        initial.defined() ? initial : usual_start(name, shape, seed_);
  }
  own_.insert(name);
  return give(name, shape, exact);
}

at::Tensor Weights::constant(const std::string& name, at::IntArrayRef shape) {
  constants_.insert(name);
  return give(name, shape, false);
}

const at::Tensor& Weights::source_of(const std::string& name) const {
  if (tuned_.contains(name)) return tuned_.at(name);
  if (contains(name)) return stored_.at(name);
  throw InputError(fmt::format("the checkpoint in {} has no tensor {}",
                               source_.string(), name));
}

const at::Tensor& Weights::source_of(const std::string& name,
                                     at::IntArrayRef shape) const {
  const auto& stored = source_of(name);
  if (stored.sizes() != shape || !stored.is_floating_point()) {
    throw InputError(fmt::format(
        "{} in {} is {} {}, but config.json describes real numbers in {}", name,
        source_.string(), c10::toString(stored.scalar_type()),
        stored.sizes().vec(), shape.vec()));
  }
  return stored;
}

at::Tensor Weights::give(const std::string& name, at::IntArrayRef shape,
                         bool exact) {
  const auto& stored = source_of(name, shape);
  auto& given = given_[name];
  if (given.defined()) return given;
  const auto wanted =
      at::device(placement_.device)
          .dtype(exact ? at::kFloat
                       : held_type(stored.scalar_type(), placement_));
  const auto convert = [&] {
    const auto address =
        reinterpret_cast<std::uintptr_t>(stored.const_data_ptr());
    auto copy = stored
                    .to(wanted, /*non_blocking=*/false,
                        /*copy=*/address % stored.element_size() != 0)
                    .contiguous()
                    .variable_data();
    release_pages(stored);
    return copy;
  };
  if (tuned_.contains(name) || own_.contains(name)) {
    drop_resident_copy(name);
    given = convert();
  } else {
    given = resident_copy(name, stored, wanted, convert);
  }
  return given;
}

Parameters Weights::unfreeze(bool all) {
  TORCH_CHECK(!all || !placement_.nf4, "quantised weights cannot be trained");
  Parameters parameters;
  for (const auto& [name, given] : given_) {
    if (constants_.contains(name) || (!all && !own_.contains(name))) continue;
    const auto& stored = source_of(name);
    given.set_data(stored.to(placement_.device, at::kFloat,
                             /*non_blocking=*/false, /*copy=*/true,
                             at::MemoryFormat::Contiguous));
    release_pages(stored);
    parameters.push_back({name, given.requires_grad_()});
  }
  return parameters;
}

c10::ScalarType Weights::stored_type() const {
  const auto largest = std::ranges::max_element(
      stored_, {}, [](const auto& named) { return named.second.numel(); });
  return largest == stored_.end() ? at::kFloat : largest->second.scalar_type();
}

c10::ScalarType held_type(c10::ScalarType stored, const Placement& placement) {
  const bool widened_in_use = widens_weights_freely(placement.device) &&
                              placement.type == at::kFloat &&
                              (stored == at::kBFloat16 || stored == at::kHalf);
  return widened_in_use ? stored : placement.type;
}

}  // namespace ablate
