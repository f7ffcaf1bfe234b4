#include "model_zoo/blocks/model.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/dropout.h>

#include "model_zoo/blocks/encoder.h"
#include "model_zoo/ops/self_check.h"

namespace ablate {

Model::Model(Weights weights) : weights_(std::move(weights)) {
  check_cuda_forms(placement().type, placement().device);
}

Model::~Model() = default;

bool Model::recompute_more_layers() {
  if (recomputed_quarters_ == 4) return false;
  ++recomputed_quarters_;
  return true;
}

bool Model::recomputes() const {
  return recomputed_quarters_ > 0 && at::GradMode::is_enabled();
}

void Model::add_encoder(const EncoderDesign& design) {
  encoder_ = std::make_unique<Encoder>(*this, design);
}

Linear Model::own_linear(const std::string& name, std::int64_t out,
                         std::int64_t in) {
  return {name, weights_.own(name + ".weight", {out, in}),
          weights_.own(name + ".bias", {out})};
}

LayerNorm Model::own_norm(const std::string& name, std::int64_t size,
                          double epsilon) {
  return {weights_.own(name + ".weight", {size}),
          weights_.own(name + ".bias", {size}), epsilon};
}

double Model::dropout() const {
  return at::GradMode::is_enabled() ? dropout_ : 0;
}

double Model::attention_dropout() const {
  return at::GradMode::is_enabled() ? attention_dropout_ : 0;
}

at::Tensor Model::dropped(const at::Tensor& x) const {
  return at::dropout(x, dropout(), /*train=*/true);
}

}  // namespace ablate
