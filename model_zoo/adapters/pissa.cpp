// PiSSA (Meng et al., 2024): LoRA that starts as the weight's principal
// singular vectors. What remains of the weight is frozen, and under NF4 it is
// that remainder which is quantised.

#include <ATen/ops/cat.h>

#include "model_zoo/adapters/lora.h"
#include "model_zoo/ops/principal_part.h"
#include "model_zoo/weights/mapped_file.h"

namespace ablate {
namespace {

class PissaKind final : public LoraKind {
 public:
  std::int64_t most_rank(ProjectionShape shape) const override {
    return std::min(shape.out, shape.in);
  }

  bool replaces_weights() const override { return true; }

  /// The change to the checkpoint's weight is s·(B·A − B₀·A₀), which is a plain
  /// LoRA of twice the rank.
  PeftAdapter for_peft(const AdapterOptions& options,
                       NamedTensors saved) const override {
    NamedTensors joined;
    for (const auto& [name, trained] : saved) {
      if (name.ends_with(kInitialSuffix)) continue;
      const auto& initial = saved.at(name + kInitialSuffix);
      joined[name] = name.ends_with(kLoraA)
                         ? at::cat({trained, initial}, 0)
                         : at::cat({trained, initial.neg()}, 1);
    }
    auto doubled = options;
    doubled.rank *= 2;
    doubled.alpha *= 2;
    return LoraKind::for_peft(doubled, std::move(joined));
  }

 protected:
  LowRankUpdate initial_update(const AdapterSite& site) const override {
    const auto original = site.linear.unquantized_weight();
    const auto weight =
        original.to(at::kFloat, /*non_blocking=*/false, /*copy=*/true);
    release_pages(original);
    const auto [b, a] = start_of(site, weight);
    site.linear.replace_weight(weight.addmm_(b.to(weight.device()),
                                             a.to(weight.device()), /*beta=*/1,
                                             -scale(site.options)));
    const auto add = [&](const char* suffix, const at::Tensor& initial) {
      auto& parameter = site.add_parameter(suffix, initial);
      parameter.initial = initial;
      return parameter.value;
    };
    return {add(kLoraA, a), add(kLoraB, b), scale(site.options)};
  }

 private:
  /// Evaluation takes it from the saved file, and so freezes the very same
  /// remainder without a second decomposition.
  Factors start_of(const AdapterSite& site, const at::Tensor& weight) const {
    if (site.saved != nullptr) {
      return {site.saved->at(site.name_of(kLoraB) + kInitialSuffix),
              site.saved->at(site.name_of(kLoraA) + kInitialSuffix)};
    }
    const auto [left, right] = principal_part(
        weight.to(site.linear.weight().device()), site.options.rank);
    const double root = std::sqrt(scale(site.options));
    return {left.div(root), right.div(root)};
  }
};

}  // namespace

const AdapterKind& pissa_kind() {
  static const PissaKind kind;
  return kind;
}

}  // namespace ablate
