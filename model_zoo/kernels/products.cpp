#include "model_zoo/kernels/lanes.h"

namespace ablate::kernels {
namespace {

// Both kinds of tile keep sums in three quarters of the registers.
constexpr int kTileRows = 6;
constexpr int kTileVectors = kWide ? 4 : 2;
constexpr int kDotRows = kWide ? 8 : 4;
constexpr int kDotColumns = 3;

// What is read again should still be in the cache.
constexpr std::int64_t kDepthAtOnce = 64;
constexpr std::int64_t kDotRowsAtOnce = 32;

template <int Height, int Vectors, typename Count>
C10_ALWAYS_INLINE void multiply_tile(Rows<float> c, Strided a,
                                     Rows<const float> b, std::int64_t depth,
                                     bool add, Count count) {
  Lanes sums[Height][Vectors];
#pragma GCC unroll 24
  for (int i = 0; i < Height * Vectors; ++i) {
    const int row = i / Vectors;
    const int vector = i % Vectors;
    sums[row][vector] =
        add ? load(c[row] + (vector * kLanes), count) : Lanes(0);
  }
  for (std::int64_t k = 0; k < depth; ++k) {
    const float* column = a.data + (k * a.column_stride);
#pragma GCC unroll 24
    for (int i = 0; i < Height * Vectors; ++i) {
      const int row = i / Vectors;
      const int vector = i % Vectors;
      sums[row][vector] =
          fmadd(Lanes(column[row * a.row_stride]),
                load(b[k] + (vector * kLanes), count), sums[row][vector]);
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < Height * Vectors; ++i) {
    const int row = i / Vectors;
    const int vector = i % Vectors;
    store(sums[row][vector], c[row] + (vector * kLanes), count);
  }
}

template <int Height = kTileRows>
void multiply_strip(Rows<float> c, Strided a, Rows<const float> b,
                    ProductShape shape, bool add) {
  if constexpr (Height > 1) {
    if (shape.rows < Height) {
      return multiply_strip<Height - 1>(c, a, b, shape, add);
    }
  }
  std::int64_t done = 0;
  const auto tiles = [&]<int Vectors>() __attribute__((always_inline)) {
    for (; done + (Vectors * kLanes) <= shape.columns;
         done += Vectors * kLanes) {
      multiply_tile<Height, Vectors>({c.data + done, c.stride}, a,
                                     {b.data + done, b.stride}, shape.depth,
                                     add, kLanes);
    }
  };
  tiles.template operator()<kTileVectors>();
  if constexpr (kTileVectors > 2) tiles.template operator()<2>();
  across(shape.columns - done, [&](std::int64_t first, auto count) {
    multiply_tile<Height, 1>({c.data + done + first, c.stride}, a,
                             {b.data + done + first, b.stride}, shape.depth,
                             add, count);
  });
}

/// Some rows of a against three of b, of which only `shape.columns` exist.
template <typename Number, int Height = kDotRows>
void dot_tile(Rows<float> c, Rows<const float> a, const Number* b,
              ProductShape shape) {
  if constexpr (Height > 1) {
    if (shape.rows < Height)
      return dot_tile<Number, Height - 1>(c, a, b, shape);
  }
  const Number* rows_of_b[kDotColumns];
  Lanes sums[Height][kDotColumns];
#pragma GCC unroll 3
  for (int column = 0; column < kDotColumns; ++column) {
    rows_of_b[column] = b + (least(column, shape.columns - 1) * shape.depth);
#pragma GCC unroll 8
    for (int row = 0; row < Height; ++row) sums[row][column] = Lanes(0);
  }
  // The next tile's part of b comes from memory while this one is computed.
  const Number* next = b + (kDotColumns * shape.depth);
  const auto add_lanes = [&](std::int64_t k,
                             auto count) __attribute__((always_inline)) {
    constexpr std::int64_t kLine = 64 / sizeof(Number);
    for (std::int64_t i = 0; i < kDotColumns * kLanes; i += kLine) {
      __builtin_prefetch(next + (kDotColumns * k) + i);
    }
    const Lanes wide[kDotColumns] = {load(rows_of_b[0] + k, count),
                                     load(rows_of_b[1] + k, count),
                                     load(rows_of_b[2] + k, count)};
#pragma GCC unroll 24
    for (int i = 0; i < Height * kDotColumns; ++i) {
      auto& sum = sums[i / kDotColumns][i % kDotColumns];
      sum = fmadd(load(a[i / kDotColumns] + k, count), wide[i % kDotColumns],
                  sum);
    }
  };
  across(shape.depth, add_lanes);
#pragma GCC unroll 24
  for (int i = 0; i < Height * kDotColumns; ++i) {
    const int row = i / kDotColumns;
    const int column = i % kDotColumns;
    if (column < shape.columns) c[row][column] = sum_of(sums[row][column]);
  }
}

}  // namespace

template <>
void OwnLoops::multiply(Rows<float> c, Strided a, Rows<const float> b,
                        ProductShape shape, bool add) {
  for (std::int64_t k = 0; k < shape.depth; k += kDepthAtOnce) {
    const auto depth = least(kDepthAtOnce, shape.depth - k);
    for (std::int64_t row = 0, rows = 0; row < shape.rows; row += rows) {
      // Two strips of four keep the multipliers busier than six and two.
      const auto left = shape.rows - row;
      rows = left == 7 || left == 8 ? 4 : least(left, kTileRows);
      multiply_strip({c[row], c.stride},
                     {a.data + (row * a.row_stride) + (k * a.column_stride),
                      a.row_stride, a.column_stride},
                     {b[k], b.stride}, {rows, shape.columns, depth},
                     add || k > 0);
    }
  }
}

template <>
void OwnLoops::multiply_transposed(Rows<float> c, Rows<const float> a,
                                   const void* b, c10::ScalarType type,
                                   ProductShape shape) {
  with_type(type, [&]<typename Number>(Number) {
    for (std::int64_t first = 0; first < shape.rows; first += kDotRowsAtOnce) {
      const auto end = least(shape.rows, first + kDotRowsAtOnce);
      for (std::int64_t column = 0; column < shape.columns;
           column += kDotColumns) {
        for (auto row = first; row < end; row += kDotRows) {
          dot_tile({c[row] + column, c.stride}, {a[row], a.stride},
                   static_cast<const Number*>(b) + (column * shape.depth),
                   {end - row, shape.columns - column, shape.depth});
        }
      }
    }
  });
}

}  // namespace ablate::kernels
