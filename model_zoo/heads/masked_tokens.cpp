#include "model_zoo/heads/masked_tokens.h"

#include <ATen/ops/gelu.h>

#include "model_zoo/families/post_norm.h"

namespace ablate {

MaskedTokenHead::MaskedTokenHead(Model& model)
    : encoder_(*model.encoder()),
      transform_(model.own_linear("cls.predictions.transform.dense",
                                  encoder_.design().shape.hidden,
                                  encoder_.design().shape.hidden)),
      norm_(model.own_norm("cls.predictions.transform.LayerNorm",
                           encoder_.design().shape.hidden,
                           encoder_.design().norm_epsilon)),
      head_{encoder_.token_table(),
            model.weights().own("cls.predictions.bias",
                                {encoder_.design().shape.vocabulary})} {}

at::Tensor MaskedTokenHead::loss(std::span<const std::span<const Token>> texts,
                                 const std::vector<std::int64_t>& rows,
                                 const Tokens& labels) const {
  const auto device = head_.weight.device();
  const auto states =
      encoder_.read(texts).index_select(0, index_tensor(rows, device));
  return head_cross_entropy(norm_(at::gelu(transform_(states))), head_,
                            index_tensor(labels, device));
}

}  // namespace ablate
