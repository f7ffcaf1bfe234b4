#include "model_zoo/heads/masked_tokens.h"

namespace ablate {

MaskedTokenHead::MaskedTokenHead(Model& model)
    : encoder_(*model.encoder()),
      transform_(model, encoder_.design().heads.masked,
                 /*always_trained=*/true),
      head_{encoder_.token_table(),
            model.weights().own(encoder_.design().heads.masked_bias,
                                {encoder_.design().shape.vocabulary})} {}

at::Tensor MaskedTokenHead::loss(std::span<const std::span<const Token>> texts,
                                 const std::vector<std::int64_t>& rows,
                                 const Tokens& labels) const {
  const auto device = head_.weight.device();
  const auto states =
      encoder_.read(texts).index_select(0, index_tensor(rows, device));
  return head_cross_entropy(transform_(states), head_,
                            index_tensor(labels, device));
}

}  // namespace ablate
