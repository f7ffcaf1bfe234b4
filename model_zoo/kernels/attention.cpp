// Scores are held as [keys, queries]. Each lane is then a query, the softmax
// needs no sum across lanes, and keys and values are read where they lie.

#include <algorithm>
#include <cmath>
#include <limits>

#include "model_zoo/kernels/lanes.h"

namespace ablate::kernels {
namespace {

constexpr std::int64_t kWidth = kWide ? 64 : 48;
/// Up to this many queries would leave most lanes idle, and go one at a time.
constexpr std::int64_t kFewQueries = kLanes / 4;
constexpr float kUnseen = -std::numeric_limits<float>::infinity();

/// Near zero the usual formula cancels, so the series takes over.
Lanes tanh_of(Lanes x) {
  const auto square = x * x;
  auto series = Lanes(62.0F / 2835);
  for (const float factor : {-17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F}) {
    series = fmadd(series, square, Lanes(factor));
  }
  const auto far = Lanes(1) - (Lanes(2) / ((x + x).exp_u20() + Lanes(1)));
  return Lanes::blendv(series * x, far, square > Lanes(0.09F));
}

/// Dropout's factors for a block of queries, as a hash of the query and the
/// key. So the backward pass need not be told them.
class DropoutFactors {
 public:
  DropoutFactors(std::uint64_t seed, float rate)
      : threshold_(static_cast<std::uint32_t>(rate * 0x1p32)),
        kept_(1 / (1 - rate)) {
    if (rate == 0) return;
    for (auto& stream : streams_) {
      // SplitMix64.
      auto bits = seed++ * 0x9E3779B97F4A7C15;
      bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
      stream = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) >> 32;
    }
  }

  Lanes operator()(std::int64_t key, std::int64_t lane) const {
    using Bits [[gnu::vector_size(sizeof(Lanes))]] = std::uint32_t;
    Bits bits;
    std::memcpy(&bits, streams_ + lane, sizeof(bits));
    // The finaliser of MurmurHash3.
    bits += static_cast<std::uint32_t>(key) * 0x9E3779B9U;
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    const auto is_kept = bits >= threshold_;
    return Lanes::loadu(&is_kept) & Lanes(kept_);
  }

 private:
  std::uint32_t streams_[kWidth] = {};
  std::uint32_t threshold_;
  float kept_;
};

/// Up to `most` of the pairs of a query and one of its heads.
class QueryBlock {
 public:
  QueryBlock(const HeadAttention& head, std::int64_t first, float* space,
             std::int64_t most = kWidth)
      : head_(head),
        size_(head.head_size),
        first_(first),
        count_(least(most, (head.queries * head.sharing) - first)),
        padded_((count_ + kLanes - 1) / kLanes * kLanes),
        first_key_(-least(0, head.behind - position(0))),
        keys_(least(position(count_ - 1) + 1 + head.ahead, head.keys) -
              first_key_),
        scale_(head.scale),
        dropout_(head.seed + first, head.dropout),
        by_query_{space, size_},
        by_dimension_{space + (kWidth * size_), kWidth},
        scores_{space + (2 * kWidth * size_), kWidth},
        slopes_{scores_[keys_], kWidth} {}

  void forward() {
    score();
    float totals[kWidth];
    float highest[kWidth];
    for (std::int64_t lane = 0; lane < padded_; lane += kLanes) {
      Lanes top(kUnseen);
      for (std::int64_t key = 0; key < keys_; ++key) {
        top = maximum(top, load(scores_[key] + lane));
      }
      // The fast exponential would hide a score that is not finite.
      auto total = top * Lanes(0);
      for (std::int64_t key = 0; key < keys_; ++key) {
        const auto weight = (load(scores_[key] + lane) - top).exp_u20();
        store(head_.dropout > 0 ? weight * dropout_(key, lane) : weight,
              scores_[key] + lane);
        total = total + weight;
      }
      store(top, highest + lane);
      store(total, totals + lane);
    }
    mix(scores_, head_.value);
    for (std::int64_t i = 0; i < count_; ++i) {
      copy_scaled(by_query_[i], 1 / totals[i], place(head_.output, i, size_));
      *place(head_.log_total, i, 1) = highest[i] + std::log(totals[i]);
    }
  }

  /// For a block of one query without dropout, as in decoding. Here each lane
  /// is a key.
  void forward_alone() {
    float* const scores = scores_.data;
    float* const query = by_query_.data;
    copy_scaled(place(head_.query, 0, size_), scale_, query);
    for_spans([&](std::int64_t row, std::int64_t key, std::int64_t count) {
      for (std::int64_t i = 0; i < count; ++i) {
        scores[key + i] = dot(query, head_.key[row + i]);
      }
    });
    if (head_.bias.data != nullptr) {
      const float* own =
          head_.bias[first_ % head_.sharing] + position(0) - first_key_;
      for (std::int64_t key = 0; key < keys_; ++key) scores[key] += own[-key];
    }
    // Whole vectors from here on, whose lanes past the last key weigh nothing.
    const auto end = (keys_ + kLanes - 1) / kLanes * kLanes;
    for (std::int64_t key = 0; head_.soft_cap > 0 && key < end; key += kLanes) {
      store(capped(load(scores + key)), scores + key);
    }
    std::fill(scores + keys_, scores + end, kUnseen);
    Lanes tops(kUnseen);
    for (std::int64_t key = 0; key < end; key += kLanes) {
      tops = maximum(tops, load(scores + key));
    }
    const Lanes top(at::vec::vec_reduce_all<float>(
        [](Lanes a, Lanes b) { return maximum(a, b); }, tops));
    auto totals = top * Lanes(0);  // As in forward().
    for (std::int64_t key = 0; key < end; key += kLanes) {
      const auto weights = (load(scores + key) - top).exp_u20();
      store(weights, scores + key);
      totals = totals + weights;
    }
    mix({scores, 1}, head_.value);
    const float total = sum_of(totals);
    copy_scaled(query, 1 / total, place(head_.output, 0, size_));
    store(top + Lanes(std::log(total)), place(head_.log_total, 0, 1), 1);
  }

  void backward(const HeadGradients& gradients) {
    score();
    gather(gradients.output, 1);
    compare(head_.value, slopes_);
    float log_totals[kWidth] = {};
    float expected[kWidth] = {};
    for (std::int64_t i = 0; i < count_; ++i) {
      log_totals[i] = *place(head_.log_total, i, 1);
      expected[i] = dot(by_query_[i], place(head_.output, i, size_));
    }
    for (std::int64_t key = 0; key < keys_; ++key) {
      for (std::int64_t lane = 0; lane < padded_; lane += kLanes) {
        const auto scores = load(scores_[key] + lane);
        const auto weight = (scores - load(log_totals + lane)).exp_u20();
        const auto kept = head_.dropout > 0 ? dropout_(key, lane) : Lanes(1);
        auto slope = weight * ((kept * load(slopes_[key] + lane)) -
                               load(expected + lane));
        if (head_.soft_cap > 0) slope = slope * slope_of_cap(scores);
        store(weight * kept, scores_[key] + lane);
        store(slope, slopes_[key] + lane);
      }
    }
    if (gradients.bias.data != nullptr) {
      pair_with_bias(slopes_, gradients.bias,
                     [](const float* slopes, float* sums, auto count) {
                       store(load(sums, count) + load(slopes, count), sums,
                             count);
                     });
    }
    spread(scores_, gradients.value);
    for (std::int64_t i = 0; i < count_; ++i) {
      copy_scaled(place(head_.query, i, size_), scale_, by_query_[i]);
    }
    spread(slopes_, gradients.key);
    mix(slopes_, head_.key);
    for (std::int64_t i = 0; i < count_; ++i) {
      copy_scaled(by_query_[i], scale_, place(gradients.query, i, size_));
    }
  }

 private:
  std::int64_t position(std::int64_t i) const {
    return head_.positions[(first_ + i) / head_.sharing];
  }

  template <typename Number>
  Number* place(Rows<Number> rows, std::int64_t i, std::int64_t size) const {
    return rows[(first_ + i) / head_.sharing] +
           ((first_ + i) % head_.sharing * size);
  }

  void copy_scaled(const float* from, float factor, float* to) const {
    across(size_, [&](std::int64_t i, auto count) {
      store(load(from + i, count) * Lanes(factor), to + i, count);
    });
  }

  float dot(const float* a, const float* b) const {
    Lanes sum(0);
    across(size_, [&](std::int64_t i, auto count) {
      sum = fmadd(load(a + i, count), load(b + i, count), sum);
    });
    return sum_of(sum);
  }

  /// Fills by_query_, and by_dimension_ with its transpose.
  void gather(Rows<const float> rows, float factor) {
    for (std::int64_t i = 0; i < padded_; ++i) {
      copy_scaled(place(rows, least(i, count_ - 1), size_), factor,
                  by_query_[i]);
    }
    at::vec::transpose_mxn<float>(by_query_.data, size_, by_dimension_.data,
                                  kWidth, static_cast<int>(padded_),
                                  static_cast<int>(size_));
  }

  /// Calls `action(row, key, count)` for each run of the visible keys, where
  /// `key` counts from the first of them.
  template <typename Action>
  void for_spans(const Action& action) const {
    std::int64_t key = -first_key_;
    for (const auto* span = head_.spans; key < keys_; key += span++->count) {
      const auto skipped = -least(key, 0);
      const auto count = least(span->count, keys_ - key) - skipped;
      if (count > 0) action(span->first_row + skipped, key + skipped, count);
    }
  }

  /// to = keys · by_dimension_
  void compare(Rows<const float> keys, Rows<float> to) const {
    for_spans([&](std::int64_t row, std::int64_t key, std::int64_t count) {
      OwnLoops::multiply({to[key], kWidth}, {keys[row], keys.stride, 1},
                         {by_dimension_.data, kWidth}, {count, padded_, size_},
                         false);
    });
  }

  /// by_query_ = weightsᵀ · values
  void mix(Rows<float> weights, Rows<const float> values) {
    for_spans([&](std::int64_t row, std::int64_t key, std::int64_t count) {
      OwnLoops::multiply(by_query_, {weights[key], 1, weights.stride},
                         {values[row], values.stride}, {count_, size_, count},
                         key > 0);
    });
  }

  /// to += weights · by_query_
  void spread(Rows<float> weights, Rows<float> to) const {
    for_spans([&](std::int64_t row, std::int64_t key, std::int64_t count) {
      OwnLoops::multiply({to[row], to.stride}, {weights[key], kWidth, 1},
                         {by_query_.data, size_}, {count, size_, count_}, true);
    });
  }

  /// Calls `action(scores, biases, count)` for runs that belong together.
  template <typename Number, typename Action>
  void pair_with_bias(Rows<float> scores, Rows<Number> bias,
                      const Action& action) const {
    for (std::int64_t first = 0, end = 1; first < count_; first = end++) {
      while (head_.sharing == 1 && end < count_ &&
             position(end) == position(end - 1) + 1) {
        ++end;
      }
      auto* const own =
          bias[(first_ + first) % head_.sharing] + position(first) - first_key_;
      for (std::int64_t key = 0; key < keys_; ++key) {
        across(end - first, [&](std::int64_t i, auto count) {
          action(scores[key] + first + i, own - key + i, count);
        });
      }
    }
  }

  Lanes capped(Lanes scores) const {
    return Lanes(head_.soft_cap) * tanh_of(scores * Lanes(1 / head_.soft_cap));
  }

  void cap_scores() {
    for (std::int64_t key = 0; key < keys_; ++key) {
      for (std::int64_t lane = 0; lane < padded_; lane += kLanes) {
        store(capped(load(scores_[key] + lane)), scores_[key] + lane);
      }
    }
  }

  /// Zero for a key that is unseen.
  Lanes slope_of_cap(Lanes scores) const {
    const auto share = scores * Lanes(1 / head_.soft_cap);
    return maximum(Lanes(1) - (share * share), Lanes(0));
  }

  void score() {
    gather(head_.query, scale_);
    compare(head_.key, scores_);
    if (head_.soft_cap > 0) cap_scores();
    if (head_.bias.data != nullptr) {
      pair_with_bias(scores_, head_.bias,
                     [](float* scores, const float* bias, auto count) {
                       store(load(scores, count) + load(bias, count), scores,
                             count);
                     });
    }
    for (std::int64_t i = 0; i < count_; ++i) {
      const auto own = position(i) - first_key_;
      for (auto key = own + head_.ahead + 1; key < keys_; ++key) {
        scores_[key][i] = kUnseen;
      }
      for (auto key = own - head_.behind - 1; key >= 0; --key) {
        scores_[key][i] = kUnseen;
      }
    }
  }

  const HeadAttention& head_;
  std::int64_t size_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t padded_;
  std::int64_t first_key_;  // The position of the first visible key.
  std::int64_t keys_;
  float scale_;
  DropoutFactors dropout_;
  Rows<float> by_query_;      // [queries, head size]
  Rows<float> by_dimension_;  // [head size, queries]
  Rows<float> scores_;        // [keys, queries]
  Rows<float> slopes_;        // The gradient of scores_.
};

}  // namespace

template <>
std::int64_t OwnLoops::attention_space(const HeadAttention& head) {
  return 2 * kWidth * (head.head_size + head.keys);
}

template <>
void OwnLoops::attend(const HeadAttention& head, float* space) {
  const auto pairs = head.queries * head.sharing;
  if (pairs <= kFewQueries && head.dropout == 0) {
    for (std::int64_t i = 0; i < pairs; ++i) {
      QueryBlock(head, i, space, 1).forward_alone();
    }
    return;
  }
  for (std::int64_t i = 0; i < pairs; i += kWidth) {
    QueryBlock(head, i, space).forward();
  }
}

template <>
void OwnLoops::attend_backward(const HeadAttention& head,
                               const HeadGradients& gradients, float* space) {
  for (std::int64_t i = 0; i < head.queries * head.sharing; i += kWidth) {
    QueryBlock(head, i, space).backward(gradients);
  }
}

}  // namespace ablate::kernels
