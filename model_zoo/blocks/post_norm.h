#pragma once

// The first Transformer's plan, which BERT's kin and both halves of BART share:
// learned positions, and a layer norm after each block.

#include "model_zoo/blocks/design.h"

namespace ablate {

struct PostNormStack {
  /// Its modules are q, k, v and o; the same again for cross-attention, if it
  /// has that; and then up and down.
  Architecture shape;
  double norm_epsilon = 0;
  double embedding_scale = 1;
  std::int64_t first_position = 0;  // Its row among the positions.
  std::int64_t segments = 0;        // The rows of `segment_table`.
  bool drops_attention_output = true;

  // The names of its modules, which are BERT's unless given. The last three lie
  // within a layer.
  std::string token_table = "embeddings.word_embeddings";
  std::string position_table = "embeddings.position_embeddings";
  std::string segment_table = "embeddings.token_type_embeddings";
  std::string embedding_norm = "embeddings.LayerNorm";
  std::string layers = "encoder.layer";
  std::string attention_norm = "attention.output.LayerNorm";
  std::string cross_norm;  // Empty if it has no cross-attention.
  std::string mlp_norm = "output.LayerNorm";

  StackParts operator()(const ModulePath& path) const;

  /// As an encoder whose modules lie at `path`.
  EncoderDesign encoder_at(const std::string& path) const {
    return {Architecture(shape), norm_epsilon, path, *this};
  }
};

/// Of an encoder on this plan, but for its vocabulary, positions and modules.
Architecture post_norm_shape(const ConfigFile& config, std::int64_t layers,
                             std::int64_t hidden, std::int64_t heads);

/// From a config.json with BERT's keys.
PostNormStack bert_stack(const ConfigFile& config);

}  // namespace ablate
