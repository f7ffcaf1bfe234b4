#include "model_zoo/heads/lexicon_adapter.h"

#include <ATen/ops/cat.h>

#include "model_zoo/blocks/encoder.h"

namespace ablate {
namespace {

std::int64_t hidden_of(const Model& model) {
  return model.encoder()->design().shape.hidden;
}

}  // namespace

LexiconAdapter::LexiconAdapter(Model& model, const at::Tensor& vectors)
    : model_(model),
      table_(model.weights().own(kTableName, vectors.sizes(), vectors)),
      in_(model.own_linear("lexicon.in", hidden_of(model), vectors.size(1))),
      out_(model.own_linear("lexicon.out", hidden_of(model), hidden_of(model))),
      attention_("lexicon.attention",
                 model.weights().own("lexicon.attention.weight",
                                     {hidden_of(model), hidden_of(model)}),
                 {}),
      norm_(model.own_norm("lexicon.norm", hidden_of(model),
                           model.encoder()->design().norm_epsilon)) {}

void LexiconAdapter::add_words(const at::Tensor& vectors) {
  table_ = at::cat({table_, vectors.to(table_.options())});
}

at::Tensor LexiconAdapter::operator()(const at::Tensor& states,
                                      const at::Tensor& words) const {
  const auto real = words.ne(kNoWord);
  const auto places = real.flatten().nonzero().squeeze(1);
  if (places.numel() == 0) return norm_(model_.dropped(states));
  const auto found =
      model_.look_up(table_, words.flatten().index_select(0, places));
  const auto values =
      states.new_zeros({words.numel(), states.size(1)}, at::kFloat)
          .index_copy(0, places,
                      model_.dropped(out_(in_(found).tanh())).to(at::kFloat))
          .view({words.size(0), words.size(1), -1});
  // A row without words attends evenly to values that are all zero.
  const auto weights = values.mul(attention_(states).unsqueeze(1))
                           .sum(2)
                           .masked_fill(real.logical_not(), -1e30)
                           .softmax(1);
  const auto added = values.mul(weights.unsqueeze(2)).sum(1);
  return norm_(model_.dropped(states.add(added.to(states.dtype()))));
}

}  // namespace ablate
