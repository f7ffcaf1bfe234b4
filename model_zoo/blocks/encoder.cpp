#include "model_zoo/blocks/encoder.h"

namespace ablate {

at::Tensor Encoder::read_first_rows(
    std::span<const std::span<const Token>> texts,
    const at::Tensor& segments) const {
  const auto device = model_.placement().device;
  std::vector<std::int64_t> first_rows;
  AttentionMask attention_mask;
  for (std::int64_t row = 0; const auto text : texts) {
    first_rows.push_back(row);
    attention_mask.add_unmasked(1, {row, std::ssize(text)});
    row += std::ssize(text);
  }
  const auto wanted = index_tensor(first_rows, device);
  // That mask says nothing of where its queries are.
  if (stack_.last_layer_minds_distance())
    return read(texts, {}, segments).index_select(0, wanted);
  auto batch = side_by_side(texts, /*causal=*/false, device);
  batch.segments = segments;
  batch.wanted_rows = wanted;
  batch.mask_of_wanted =
      std::make_shared<AttentionMask>(std::move(attention_mask));
  return stack_(batch);
}

}  // namespace ablate
