#pragma once

#include "model_zoo/blocks/design.h"

namespace ablate {

/// All that heads and decoders know of an encoder, whatever its family.
class Encoder {
 public:
  Encoder(Model& model, EncoderDesign design)
      : model_(model),
        design_(std::move(design)),
        stack_(model, design_.build(ModulePath(model, design_.path))) {}

  /// [rows of all texts, hidden]. `after_first` may change the output of the
  /// first layer. `segments` is as in Batch.
  at::Tensor read(std::span<const std::span<const Token>> texts,
                  const LayerFunction& after_first = {},
                  const at::Tensor& segments = {}) const {
    auto batch =
        side_by_side(texts, /*causal=*/false, model_.placement().device);
    batch.segments = segments;
    return stack_(batch, after_first);
  }

  /// [texts, hidden]: each one's first row. The last layer computes no other.
  at::Tensor read_first_rows(std::span<const std::span<const Token>> texts,
                             const at::Tensor& segments) const;

  const EncoderDesign& design() const { return design_; }
  const at::Tensor& token_table() const { return stack_.token_table(); }

 private:
  const Model& model_;
  EncoderDesign design_;
  Stack stack_;
};

}  // namespace ablate
