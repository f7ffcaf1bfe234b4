#include "model_zoo/ops/attention_mask.h"

#include <ATen/ops/arange.h>

#include <algorithm>
#include <numeric>

#include "model_zoo/ops/device.h"

namespace ablate {
namespace {

struct Segment {
  std::int64_t queries = 0;
  std::int64_t keys = 0;
  std::vector<KeySpan> spans;
  std::int64_t end = 0;  // The position after its last.
};

/// The rows of the positions from `first` to before `end`.
std::vector<KeySpan> spans_between(const std::vector<KeySpan>& all,
                                   std::int64_t first, std::int64_t end) {
  std::vector<KeySpan> spans;
  for (std::int64_t position = 0; const auto& [first_row, count] : all) {
    const auto from = std::max(first, position) - position;
    const auto to = std::min(end - position, count);
    position += count;
    if (from >= to) continue;
    if (spans.empty() ||
        spans.back().first_row + spans.back().count != first_row + from) {
      spans.push_back({first_row + from, 0});
    }
    spans.back().count += to - from;
  }
  return spans;
}

/// Whether the key before `position` is the last of `run`.
bool continues(const Segment& run, const std::vector<KeySpan>& spans,
               std::int64_t position) {
  if (run.end != position) return false;
  const auto& [first_row, count] = run.spans.back();
  return spans_between(spans, position - 1, position).front().first_row ==
         first_row + count - 1;
}

/// Cuts groups where a query's position is not `step` after the one before. A
/// shared prefix and its first branch make one run, which spares a copy of it.
std::vector<Segment> runs_of(const std::vector<AttentionMask::Group>& groups,
                             std::int64_t step, std::int64_t window) {
  std::vector<Segment> runs;
  for (const auto& [first_query, positions, spans, bidirectional] : groups) {
    for (size_t first = 0, end = 1; first < positions.size(); first = end++) {
      while (end < positions.size() &&
             positions[end] == positions[end - 1] + step) {
        ++end;
      }
      auto queries = static_cast<std::int64_t>(end - first);
      if (step == 1 && !runs.empty() &&
          continues(runs.back(), spans, positions[first])) {
        queries += runs.back().queries;
        runs.pop_back();
      }
      const auto to = positions[end - 1] + 1;
      const auto from =
          std::max<std::int64_t>(0, to - (step * (queries - 1)) - window);
      runs.push_back({queries, to - from, spans_between(spans, from, to), to});
    }
  }
  return runs;
}

void append_rows(const std::vector<KeySpan>& spans,
                 std::vector<std::int64_t>& rows) {
  for (const auto& [first_row, count] : spans) {
    for (std::int64_t i = 0; i < count; ++i) rows.push_back(first_row + i);
  }
}

std::vector<std::int64_t> rows_of(const std::vector<Segment>& runs) {
  std::vector<std::int64_t> rows;
  for (const auto& run : runs) append_rows(run.spans, rows);
  return rows;
}

at::Tensor is_within(const at::Tensor& distances, std::int64_t window,
                     std::int64_t ahead) {
  return distances.ge(-ahead).logical_and(distances.lt(window));
}

}  // namespace

void AttentionMask::add(std::vector<std::int64_t> positions,
                        std::vector<KeySpan> keys) {
  if (positions.empty()) return;
  most_queries_ = std::max(most_queries_, std::ssize(positions));
  most_keys_ = std::max(most_keys_, positions.back() + 1);
  const auto first = std::exchange(queries_, queries_ + std::ssize(positions));
  groups_.push_back({first, std::move(positions), std::move(keys)});
}

void AttentionMask::add_bidirectional(KeySpan keys) {
  if (keys.count == 0) return;
  std::vector<std::int64_t> positions(keys.count);
  std::iota(positions.begin(), positions.end(), 0);
  add(std::move(positions), {keys});
  groups_.back().bidirectional = true;
}

const AttentionMask::Masks& AttentionMask::masks(std::int64_t window,
                                                 bool spelled_out,
                                                 at::Device device) const {
  const std::pair key(window, spelled_out);
  if (masks_.contains(key)) return masks_.at(key);
  Masks masks;
  std::vector<std::int64_t> rows;
  for (const auto& group : groups_) {
    const auto& positions = group.positions;
    const auto keys = group.key_count();
    append_rows(spans_between(group.keys, 0, keys), rows);
    masks.key_counts.push_back(keys);
    masks.query_counts.push_back(std::ssize(positions));
    auto& dense = masks.groups.emplace_back();
    if (!spelled_out && keys <= window) {
      if (group.bidirectional || positions.front() == positions.back())
        continue;
      dense.causal = std::ssize(positions) == keys;
      if (dense.causal) continue;
    }
    const auto own = index_tensor(positions, device).view({1, -1, 1});
    const auto distances = own.sub(at::arange(keys, own.options()));
    dense.visible =
        is_within(distances, window, group.ahead(window)).unsqueeze(1);
    if (spelled_out) dense.distances = distances;
  }
  masks.key_rows = index_tensor(rows, device);
  return masks_[key] = std::move(masks);
}

const AttentionMask::Padded& AttentionMask::padded(std::int64_t window,
                                                   at::Device device) const {
  if (padded_.contains(window)) return padded_.at(window);
  std::vector<std::int64_t> query_rows;
  std::vector<std::int64_t> key_rows;
  std::vector<std::int64_t> real_rows;
  std::vector<std::int64_t> positions;
  std::vector<std::int64_t> key_counts;
  bool all_count_from_zero = true;
  for (const auto& group : groups_) {
    const auto queries = std::ssize(group.positions);
    for (std::int64_t i = 0; i < most_queries_; ++i) {
      const auto own = std::min(i, queries - 1);
      if (own == i) real_rows.push_back(std::ssize(query_rows));
      query_rows.push_back(group.first_query + own);
      positions.push_back(group.positions[own]);
      all_count_from_zero = all_count_from_zero && positions.back() == own;
    }
    key_counts.push_back(group.key_count());
    append_rows(spans_between(group.keys, 0, key_counts.back()), key_rows);
    const auto last_key = key_rows.back();
    key_rows.resize(key_counts.size() * most_keys_, last_key);
  }
  const auto own = index_tensor(positions, device).view({-1, most_queries_, 1});
  const auto keys = at::arange(most_keys_, own.options());
  Dense all{.distances = own.sub(keys)};
  all.visible = is_within(all.distances, window, groups_.front().ahead(window))
                    .logical_and(keys.lt(
                        index_tensor(key_counts, device).view({-1, 1, 1})))
                    .unsqueeze(1);
  // One bias then serves every group, and has far fewer gradients to gather.
  if (all_count_from_zero) all.distances = keys.view({1, -1, 1}).sub(keys);
  return padded_[window] = Padded{index_tensor(query_rows, device),
                                  index_tensor(key_rows, device),
                                  index_tensor(real_rows, device), Dense(all)};
}

double AttentionMask::padding_factor() const {
  std::int64_t scores = 0;
  for (const auto& group : groups_) {
    scores += std::ssize(group.positions) * group.key_count();
  }
  return static_cast<double>(std::ssize(groups_) * most_queries_ * most_keys_) /
         static_cast<double>(scores);
}

const AttentionMask::Segments& AttentionMask::segments(std::int64_t window,
                                                       const at::Tensor& keys,
                                                       bool trained) const {
  const std::pair key(window, trained);
  if (segments_.contains(key)) return segments_.at(key);
  Segments found;
  const bool advances = std::ranges::any_of(groups_, [](const Group& group) {
    return group.positions.front() != group.positions.back();
  });
  found.causal = advances && !is_bidirectional();
  const auto runs = runs_of(groups_, advances ? 1 : 0, window);
  std::vector<std::int64_t> query_starts{0};
  std::vector<std::int64_t> packed_starts{0};
  std::vector<std::int64_t> own_starts;
  std::vector<std::int64_t> counts;
  bool unbroken = true;
  for (const auto& run : runs) {
    query_starts.push_back(query_starts.back() + run.queries);
    packed_starts.push_back(packed_starts.back() + run.keys);
    own_starts.push_back(run.spans.front().first_row);
    counts.push_back(run.keys);
    unbroken = unbroken && run.spans.size() == 1;
    found.most_queries = std::max(found.most_queries, run.queries);
    found.most_keys = std::max(found.most_keys, run.keys);
  }
  own_starts.push_back(keys.size(0));
  if (found.most_keys > window) found.window = window;

  const auto numbers = [&](at::IntArrayRef values) {
    return index_tensor(values, keys.device(), at::kInt);
  };
  const bool packed = unbroken && own_starts == packed_starts;
  const bool in_place = unbroken && !trained && !packed;
  found.query_starts = numbers(query_starts);
  found.key_starts = numbers(in_place ? own_starts : packed_starts);
  if (in_place) {
    found.key_counts = numbers(counts);
  } else if (!packed) {
    found.gather.emplace(rows_of(runs), keys.size(0), keys.device(), trained);
  }
  return segments_[key] = std::move(found);
}

}  // namespace ablate
