#pragma once

// Loops for one thread. Only this folder is compiled for more than baseline
// x86-64: once for AVX2 and once for AVX-512. So ask is_vectorised(), and call
// them through with_loops(). Each has a plain twin in model_zoo/ops that
// every other device runs.

#include <c10/core/ScalarType.h>

#include <cstdint>

namespace ablate::kernels {

template <typename Number>
struct Rows {
  Number* data = nullptr;
  std::int64_t stride = 0;

  Number* operator[](std::int64_t row) const { return data + (row * stride); }
};

/// A matrix that may be transposed.
struct Strided {
  const float* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

/// Of a product [rows, depth] × [depth, columns].
struct ProductShape {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
};

/// Dense arrays [rows, width] of one type. The arithmetic is in fp32.
struct Block {
  c10::ScalarType type = c10::kFloat;
  std::int64_t rows = 0;
  std::int64_t width = 0;
};

/// The width of a block whose numbers are coded in four bits each.
constexpr std::int64_t kCodedBlock = 64;

struct Norming {
  const float* gain = nullptr;
  float epsilon = 0;
  bool round_first = false;  // To the block's type, before the gain.
};

enum class Activation { kSilu, kTanhGelu };

/// Consecutive rows of keys and values, at consecutive positions.
struct KeySpan {
  std::int64_t first_row = 0;
  std::int64_t count = 0;
};

/// Attention of some queries to one head of keys. Each matrix starts at that
/// head, or at the first of the query heads that share it.
struct HeadAttention {
  std::int64_t queries = 0;
  const std::int64_t* positions = nullptr;  // Of the queries, sorted.
  const KeySpan* spans = nullptr;           // From position 0 on.
  std::int64_t sharing = 1;                 // Query heads to a key head.
  std::int64_t head_size = 0;
  std::int64_t keys = 0;  // How many of those in the spans may be seen.
  // The most keys that a query sees to each side of its own position.
  std::int64_t behind = 0;
  std::int64_t ahead = 0;
  float scale = 1;
  float soft_cap = 0;  // Not together with a bias.
  float dropout = 0;
  /// Decides what is dropped. Each pair of a query and one of its heads takes
  /// the next number.
  std::uint64_t seed = 0;
  /// If set, by query head and by the query's position less the key's.
  Rows<const float> bias;
  Rows<const float> query;
  Rows<const float> key;
  Rows<const float> value;
  Rows<float> output;
  Rows<float> log_total;  // Of the softmax, for each query head.
};

struct HeadGradients {
  Rows<const float> output;
  Rows<float> query;
  Rows<float> key;    // Added to.
  Rows<float> value;  // Added to.
  Rows<float> bias;   // Added to, if set.
};

/// `Bits` is the width of a vector: 256 or 512.
template <int Bits>
struct Loops {
  // These two pack nothing, so they beat BLAS where one side is thin.

  /// c = a·b, or c += a·b.
  static void multiply(Rows<float> c, Strided a, Rows<const float> b,
                       ProductShape shape, bool add);

  /// c = a·bᵀ, where b is dense, and is widened from `type` as it is read.
  static void multiply_transposed(Rows<float> c, Rows<const float> a,
                                  const void* b, c10::ScalarType type,
                                  ProductShape shape);

  static void rms_norm(Block block, Norming norming, const void* x, void* y);
  static void rms_norm_backward(Block block, Norming norming, const void* x,
                                const void* dy, void* dx);

  /// `cosine` and `sine` are [rows, half a head].
  static void rotate(Block block, std::int64_t half, const float* cosine,
                     const float* sine, const void* x, void* y);

  static void gate(Block block, Activation activation, const void* gates,
                   const void* up, void* y);
  static void gate_backward(Block block, Activation activation,
                            const void* gates, const void* up, const void* dy,
                            void* d_gates, void* d_up);

  /// Writes dy·gain by column, and adds the column sums of dy∘y to `sums`.
  static void gain_backward(Block block, const float* gain, const void* y,
                            const void* dy, float* scaled, float* sums);

  /// A row's scale is its largest magnitude. A number's code is how many of the
  /// 15 `bounds` it exceeds once it is divided by that. Two codes share a byte,
  /// with the first in the high half.
  static void encode_4_bits(Block block, const float* bounds, float least_scale,
                            const void* x, float* scales, std::uint8_t* codes);
  /// Each code picks one of the 16 `levels`, times its row's scale.
  static void decode_4_bits(Block block, const float* levels,
                            const float* scales, const std::uint8_t* codes,
                            void* y);

  /// How many numbers of working space the two below need.
  static std::int64_t attention_space(const HeadAttention& head);

  static void attend(const HeadAttention& head, float* space);
  static void attend_backward(const HeadAttention& head,
                              const HeadGradients& gradients, float* space);
};

}  // namespace ablate::kernels
