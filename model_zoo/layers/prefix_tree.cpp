#include "model_zoo/layers/prefix_tree.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <numeric>

namespace ablate {
namespace {

at::Tensor join_pieces(const std::vector<at::Tensor>& pieces,
                       const std::vector<size_t>& path) {
  if (path.size() == 1) return pieces[path.front()];
  std::vector<at::Tensor> chosen;
  chosen.reserve(path.size());
  for (const size_t branch : path) chosen.push_back(pieces[branch]);
  return at::cat(chosen);
}

}  // namespace

PrefixTree::PrefixTree(std::span<const Sequence> sequences, at::Device device)
    : rows_(sequences.size()) {
  std::vector<size_t> sorted(sequences.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, [&](size_t a, size_t b) {
    return std::ranges::lexicographical_compare(sequences[a].tokens,
                                                sequences[b].tokens);
  });
  grow(sequences, sorted, 0, {});
  set_rows(row_tokens_, row_positions_, device);

  std::vector<std::int64_t> given;
  for (size_t i = 0; i < sequences.size(); ++i) {
    const auto rows = std::span(rows_[i]).subspan(sequences[i].first_wanted);
    given.insert(given.end(), rows.begin(), rows.end());
  }
  auto distinct = given;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (auto& row : given) {
    row = std::ranges::lower_bound(distinct, row) - distinct.begin();
  }
  wanted_rows_ = index_tensor(distinct, device);
  given_order_ = index_tensor(given, device);
  wanted_queries_ = describe_queries(distinct, device);

  std::vector<std::int64_t> every_row(row_tokens_.size());
  std::iota(every_row.begin(), every_row.end(), 0);
  all_queries_ = describe_queries(every_row, device);
}

/// Adds the branches of sequences that agree on their first `depth` tokens.
void PrefixTree::grow(std::span<const Sequence> sequences,
                      std::span<const size_t> sorted, size_t depth,
                      std::vector<size_t> path) {
  while (!sorted.empty()) {
    const auto first = sequences[sorted.front()].tokens.subspan(depth);
    if (first.empty()) {
      sorted = sorted.subspan(1);
      continue;
    }
    const auto others = std::ranges::find_if(sorted, [&](size_t i) {
      return sequences[i].tokens[depth] != first.front();
    });
    const std::span group(sorted.begin(), others);
    sorted = sorted.subspan(group.size());

    // What the first and the last of a sorted group share, all of it shares.
    const auto last = sequences[group.back()].tokens.subspan(depth);
    const auto length = std::ranges::mismatch(first, last).in1 - first.begin();
    path.push_back(branches_.size());
    const Branch branch{path, std::ssize(row_tokens_),
                        static_cast<std::int64_t>(depth)};
    for (std::int64_t i = 0; i < length; ++i) {
      row_tokens_.push_back(first[i]);
      row_positions_.push_back(branch.first_position + i);
      for (const size_t member : group) {
        rows_[member].push_back(branch.first_row + i);
      }
    }
    branches_.push_back(branch);
    lengths_.push_back(length);
    grow(sequences, group, depth + length, path);
    path.pop_back();
  }
}

PrefixTree::Queries PrefixTree::describe_queries(
    std::span<const std::int64_t> sorted_rows, at::Device device) const {
  Queries queries;
  auto row = sorted_rows.begin();
  for (size_t i = 0; i < branches_.size(); ++i) {
    const auto& branch = branches_[i];
    std::vector<std::int64_t> own;
    while (row != sorted_rows.end() && *row < branch.first_row + lengths_[i]) {
      own.push_back(row_positions_[*row++]);
    }
    queries.counts.push_back(std::ssize(own));

    // Along a path, a key's place is its position.
    const auto keys = branch.first_position + lengths_[i];
    const bool plainly_causal = std::ssize(own) == keys;
    queries.visible.push_back(
        plainly_causal ? at::Tensor()
                       : index_tensor(own, device)
                             .unsqueeze(1)
                             .ge(at::arange(keys, positions().options())));
  }
  return queries;
}

at::Tensor PrefixTree::wanted(const at::Tensor& x) const {
  return x.index_select(0, wanted_rows_);
}

at::Tensor PrefixTree::in_given_order(const at::Tensor& wanted_rows) const {
  return wanted_rows.index_select(0, given_order_);
}

at::Tensor PrefixTree::attend(size_t /*layer*/, bool last,
                              const at::Tensor& queries, const at::Tensor& keys,
                              const at::Tensor& values) {
  // One split, because each slice would get a gradient of the full size.
  const auto& kind = last ? wanted_queries_ : all_queries_;
  const auto query_pieces = queries.split_with_sizes(kind.counts);
  const auto key_pieces = keys.split_with_sizes(lengths_);
  const auto value_pieces = values.split_with_sizes(lengths_);
  std::vector<at::Tensor> results;
  for (size_t i = 0; i < branches_.size(); ++i) {
    if (kind.counts[i] == 0) continue;
    const auto& path = branches_[i].path;
    results.push_back(attention(query_pieces[i], join_pieces(key_pieces, path),
                                join_pieces(value_pieces, path),
                                kind.visible[i]));
  }
  return at::cat(results);
}

}  // namespace ablate
