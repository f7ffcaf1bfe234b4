#pragma once

#include "model_zoo/blocks/residual.h"
#include "model_zoo/layers/batch.h"
#include "model_zoo/ops/rotary.h"

namespace ablate {

/// What a layer is told of the batch that passes through it. Copies are cheap.
struct LayerPass {
  Batch batch;
  size_t layer = 0;
  /// It gives only the batch's wanted rows, and needs no other's query.
  bool only_wanted = false;
  // These two are set if the layer has rotary positions.
  at::Tensor frequencies;
  std::optional<Rotation> rotation;
};

struct SelfAttention {
  /// Its inputs are the query, the key and the value, or one with all three.
  Projections projections;
  Residual residual;
  std::int64_t heads = 0;
  std::int64_t head_size = 0;
  AttentionOptions options;  // Without a bias or dropout.

  /// Gives AttentionOptions::bias. Each layer calls it anew, since a layer that
  /// is recomputed cannot share a part of its graph with another.
  std::function<at::Tensor()> position_bias;

  // Of each head, before it is turned.
  Norm query_norm;
  Norm key_norm;

  /// Of rotary positions, if it has them. With fewer than half a head's size,
  /// only the head's first dimensions turn.
  std::vector<float> frequencies;
  double rotary_gain = 1;  // Of the dimensions that turn.

  at::Tensor operator()(const Model& model, const LayerPass& pass,
                        const at::Tensor& x) const;
};

/// Attends to the encoder's states.
struct CrossAttention {
  /// Its inputs are the query, and then the key and the value or one with both.
  Projections projections;
  Residual residual;
  std::int64_t head_size = 0;
  AttentionOptions options;

  at::Tensor operator()(const Model& model, const LayerPass& pass,
                        const at::Tensor& x) const;
};

}  // namespace ablate
