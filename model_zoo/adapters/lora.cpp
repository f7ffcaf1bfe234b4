#include "model_zoo/adapters/lora.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "model_zoo/ops/products.h"

namespace ablate {

const LowRankUpdate* Lora::low_rank_update() const {
  return dropout_ > 0 && at::GradMode::is_enabled() ? nullptr : &update;
}

at::Tensor Lora::product(const at::Tensor& x,
                         const FrozenWeight& weight) const {
  if (low_rank_update() != nullptr) return update.product(x, weight);
  return product_with_dropout(x, at::dropout(x, dropout_, /*train=*/true),
                              weight)
      .to(x.dtype());
}

at::Tensor Lora::product_with_dropout(const at::Tensor& x,
                                      const at::Tensor& kept,
                                      const FrozenWeight& weight) const {
  return update.change(kept).add(project(x, weight));
}

std::unique_ptr<Adapter> LoraKind::make(const AdapterSite& site) const {
  return std::make_unique<Lora>(initial_update(site), site.options.dropout);
}

LowRankUpdate LoraKind::initial_update(const AdapterSite& site) const {
  const auto rank = site.options.rank;
  const double bound = 1 / std::sqrt(site.shape.in);
  const auto drawn =
      at::empty({rank, site.shape.in}).uniform_(-bound, bound, site.random);
  const auto a = site.add_parameter(kLoraA, drawn).value;
  return {a,
          site.add_parameter(kLoraB, at::zeros({site.shape.out, rank})).value,
          scale(site.options)};
}

AdapterCost LoraKind::cost(const AdapterOptions& options,
                           ProjectionShape shape) const {
  // Dropout keeps its mask, and what it left.
  return {.parameters = options.rank * (shape.in + shape.out),
          .keeps_input = true,
          .other_kept_numbers = options.dropout > 0 ? 2 * shape.in : 0};
}

PeftAdapter LoraKind::for_peft(const AdapterOptions& options,
                               NamedTensors saved) const {
  Json config{{"peft_type", "LORA"},         {"r", options.rank},
              {"lora_alpha", options.alpha}, {"lora_dropout", options.dropout},
              {"use_dora", false},           {"bias", "none"}};
  return {std::move(config), std::move(saved)};
}

const AdapterKind& lora_kind() {
  static const LoraKind kind;
  return kind;
}

}  // namespace ablate
