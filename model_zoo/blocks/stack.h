#pragma once

#include <map>

#include "model_zoo/blocks/attention_block.h"
#include "model_zoo/blocks/feed_forward.h"

namespace ablate {

/// What turns tokens into a stack's first states.
struct Embeddings {
  at::Tensor tokens;
  double scale = 1;  // Of the tokens' rows.
  // These two are added, where they are defined.
  at::Tensor segments;
  at::Tensor positions;
  std::int64_t first_position = 0;  // Its row among `positions`.
  Norm norm;
  bool dropout = false;

  at::Tensor operator()(const Model& model, const Batch& batch) const;
};

struct Layer {
  SelfAttention attention;
  std::optional<CrossAttention> cross_attention;
  FeedForward feed_forward;
};

/// What a family puts together for an encoder or a decoder.
struct StackParts {
  Embeddings embeddings;
  std::vector<Layer> layers;
  Norm final_norm;
  bool final_dropout = false;
};

class Stack {
 public:
  Stack(const Model& model, StackParts parts);
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;

  /// [wanted rows, hidden]. `after_first` may change the output of the first
  /// layer.
  at::Tensor operator()(const Batch& batch,
                        const LayerFunction& after_first = {}) const;

  /// Whether its attention has a window, or a bias by distance.
  bool last_layer_minds_distance() const {
    const auto& attention = parts_.layers.back().attention;
    return attention.options.window != kNoWindow || attention.position_bias;
  }

  const at::Tensor& token_table() const { return parts_.embeddings.tokens; }

 private:
  at::Tensor through_layer(const LayerPass& pass, const at::Tensor& x) const;

  const Model& model_;
  StackParts parts_;
  /// Each distinct set of the layers', on the device.
  std::map<std::vector<float>, at::Tensor> frequencies_;
};

}  // namespace ablate
