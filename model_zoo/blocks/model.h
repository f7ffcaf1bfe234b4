#pragma once

#include <deque>
#include <memory>

#include "model_zoo/layers/linear.h"
#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/norms.h"
#include "model_zoo/weights/weights.h"

namespace ablate {

class Encoder;
struct EncoderDesign;

/// What the parts of a model share, and all that training knows of it. Its
/// weights start frozen.
class Model {
 public:
  explicit Model(Weights weights);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model();

  /// Gradient checkpointing: the backward pass computes each layer again.
  void recompute_layers() { recomputed_quarters_ = 4; }

  /// The same for another quarter of the layers. False if none were left.
  bool recompute_more_layers();
  double recomputed_share() const { return recomputed_quarters_ / 4.0; }
  bool recomputes() const;

  /// The first rate is of embeddings and of each block's output, in the
  /// families that have dropout there. The second is of attention weights.
  void set_dropout(double rate, double attention_rate) {
    dropout_ = rate;
    attention_dropout_ = attention_rate;
  }

  /// Both are zero unless gradients are being recorded.
  double dropout() const;
  double attention_dropout() const;

  /// Every projection that an adapter may change.
  std::deque<Linear>& linears() { return linears_; }
  Weights& weights() { return weights_; }
  const Placement& placement() const { return weights_.placement(); }

  /// Null if it has none.
  const Encoder* encoder() const { return encoder_.get(); }

  // The rest is for its parts.

  void add_encoder(const EncoderDesign& design);

  /// The reference lasts as long as the model.
  const Linear& add_linear(Linear linear) {
    return linears_.emplace_back(std::move(linear));
  }

  /// The same for one that no adapter changes.
  const Linear& add_fixed_linear(Linear linear) {
    return fixed_linears_.emplace_back(std::move(linear));
  }

  /// These two need not be in the checkpoint, and are always trained.
  Linear own_linear(const std::string& name, std::int64_t out, std::int64_t in);
  LayerNorm own_norm(const std::string& name, std::int64_t size,
                     double epsilon);

  /// layer(x), where `layer` is that `number` of `layers`, and may be kept for
  /// the backward pass.
  at::Tensor through(size_t number, size_t layers, const LayerFunction& layer,
                     const at::Tensor& x) const {
    return recomputes() && 4 * number < recomputed_quarters_ * layers
               ? recomputed(layer, x)
               : layer(x);
  }

  /// Rows of an embedding, in the type of activations.
  at::Tensor look_up(const at::Tensor& table, const at::Tensor& rows) const {
    return table.index_select(0, rows).to(placement().type);
  }

  at::Tensor dropped(const at::Tensor& x) const;

 private:
  Weights weights_;
  std::deque<Linear> linears_;
  std::deque<Linear> fixed_linears_;
  std::unique_ptr<Encoder> encoder_;
  int recomputed_quarters_ = 0;
  double dropout_ = 0;
  double attention_dropout_ = 0;
};

}  // namespace ablate
