#pragma once

// The first Transformer's plan, which BERT and both halves of BART share:
// learned positions, and a layer norm after each block.

#include <optional>

#include "model_zoo/families/architecture.h"
#include "model_zoo/families/model.h"
#include "model_zoo/layers/batch.h"

namespace ablate {

struct PostNormDesign {
  /// Its modules are q, k, v and o; the same again for cross-attention, if it
  /// has that; and then up and down.
  Architecture shape;
  double norm_epsilon = 0;
  double embedding_scale = 1;
  std::int64_t first_position = 0;  // Its row among the positions.
  std::int64_t segments = 0;        // The rows of `segment_table`.

  // The checkpoint's names. The last three lie within a layer.
  std::string token_table;
  std::string position_table;
  std::string segment_table;
  std::string embedding_norm;
  std::string layers;
  std::string attention_norm;
  std::string cross_norm;  // Empty if it has no cross-attention.
  std::string mlp_norm;
};

class PostNormStack {
 public:
  PostNormStack(Model& model, PostNormDesign design);

  /// [rows, hidden]. `after_first` may change the output of the first layer.
  at::Tensor operator()(const Batch& batch,
                        const LayerFunction& after_first = {}) const;

  /// The same for texts in which every token sees every other.
  at::Tensor read(std::span<const std::span<const Token>> texts,
                  const LayerFunction& after_first = {}) const;

  const PostNormDesign& design() const { return design_; }
  const at::Tensor& token_table() const { return tokens_; }

 private:
  struct AttentionBlock {
    const Linear& query;
    const Linear& key;
    const Linear& value;
    const Linear& output;
    LayerNorm norm;
  };
  struct Layer {
    AttentionBlock own;
    std::optional<AttentionBlock> cross;
    const Linear& up;
    const Linear& down;
    LayerNorm norm;
  };

  at::Tensor layer(size_t i, const Batch& batch, at::Tensor x) const;

  const Model& model_;
  PostNormDesign design_;
  at::Tensor tokens_;
  at::Tensor positions_;
  at::Tensor segments_;
  LayerNorm embedding_norm_;
  std::vector<Layer> layers_;
};

}  // namespace ablate
