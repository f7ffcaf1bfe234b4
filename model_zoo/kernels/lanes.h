#pragma once

#include <ATen/cpu/vec/functional.h>
#include <ATen/cpu/vec/vec.h>

#include <cstring>
#include <type_traits>

#include "model_zoo/kernels/kernels.h"

namespace ablate::kernels {

using Lanes = at::vec::Vectorized<float>;
constexpr std::int64_t kLanes = Lanes::size();
constexpr bool kWide = kLanes == 16;

using OwnLoops = Loops<32 * kLanes>;

// Attention calls it.
template <>
void OwnLoops::multiply(Rows<float> c, Strided a, Rows<const float> b,
                        ProductShape shape, bool add);

/// Lanes past `count` are zero.
template <typename Number>
C10_ALWAYS_INLINE Lanes load(const Number* from, std::int64_t count = kLanes) {
  Number padded[kLanes];
  if (count < kLanes) {
    for (std::int64_t i = 0; i < kLanes; ++i) {
      padded[i] = i < count ? from[i] : Number(0);
    }
    from = padded;
  }
  if constexpr (std::is_same_v<Number, float>) {
    return Lanes::loadu(from);
  } else {
    Lanes wide;
    at::vec::load_to_float(from, wide);
    return wide;
  }
}

template <typename Number>
C10_ALWAYS_INLINE void store(Lanes lanes, Number* to,
                             std::int64_t count = kLanes) {
  Number all[2 * kLanes];
  if constexpr (std::is_same_v<Number, float>) {
    lanes.store(all);
  } else {
    at::vec::convert_from_float<Number>(lanes, lanes).store(all);
  }
  std::memcpy(to, all, count * sizeof(Number));
}

C10_ALWAYS_INLINE float sum_of(Lanes lanes) {
  return at::vec::vec_reduce_all<float>([](Lanes a, Lanes b) { return a + b; },
                                        lanes);
}

/// Calls `action(first, count)` for each vector of a row. Whole ones get a
/// constant count, so their loads and stores are single instructions.
template <typename Action>
C10_ALWAYS_INLINE void across(std::int64_t width, const Action& action) {
  std::int64_t first = 0;
  for (; first + kLanes <= width; first += kLanes) {
    action(first, std::integral_constant<std::int64_t, kLanes>());
  }
  if (first < width) action(first, width - first);
}

/// Calls `action` with a value of the C++ type that `type` names.
template <typename Action>
void with_type(c10::ScalarType type, const Action& action) {
  if (type == c10::kBFloat16) return action(c10::BFloat16());
  if (type == c10::kHalf) return action(c10::Half());
  action(float());
}

constexpr std::int64_t least(std::int64_t a, std::int64_t b) {
  return a < b ? a : b;
}

}  // namespace ablate::kernels
