#include <immintrin.h>

#include "model_zoo/kernels/lanes.h"

namespace ablate::kernels {
namespace {

/// Sixteen levels, each picked by the low four bits of a lane.
class LevelTable {
 public:
  LevelTable(const float* levels, float scale) {
    for (std::int64_t i = 0; i < 16 / kLanes; ++i) {
      parts_[i] = load(levels + (i * kLanes)) * Lanes(scale);
    }
  }

  /// The levels of the codes in kLanes / 2 bytes.
  Lanes operator()(const std::uint8_t* bytes) const {
    // Each byte goes to two lanes, of which the first takes its high half.
    const auto twice = [&] {
      std::int64_t word = 0;
      std::memcpy(&word, bytes, kLanes / 2);
      const auto once = _mm_cvtsi64_si128(word);
      return _mm_unpacklo_epi8(once, once);
    }();
#ifdef CPU_CAPABILITY_AVX512
    constexpr __mmask16 kAll = 0xffff;  // GCC warns of the unmasked forms.
    const auto codes = _mm512_maskz_srlv_epi32(
        kAll, _mm512_maskz_cvtepu8_epi32(kAll, twice), _mm512_set1_epi64(4));
    return _mm512_maskz_permutexvar_ps(kAll, codes, parts_[0]);
#else
    const auto codes =
        _mm256_srlv_epi32(_mm256_cvtepu8_epi32(twice), _mm256_set1_epi64x(4));
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(parts_[0], codes),
                            _mm256_permutevar8x32_ps(parts_[1], codes),
                            _mm256_castsi256_ps(_mm256_slli_epi32(codes, 28)));
#endif
  }

 private:
  Lanes parts_[16 / kLanes];
};

}  // namespace

template <>
void OwnLoops::encode_4_bits(Block block, const float* bounds,
                             float least_scale, const void* x, float* scales,
                             std::uint8_t* codes) {
  with_type(block.type, [&]<typename Number>(Number) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const auto* numbers = static_cast<const Number*>(x) + (row * kCodedBlock);
      Lanes largest(0);
      for (std::int64_t i = 0; i < kCodedBlock; i += kLanes) {
        largest = maximum(largest, kernels::load(numbers + i).abs());
      }
      scales[row] = at::vec::vec_reduce_all<float>(
          [](Lanes a, Lanes b) { return maximum(a, b); }, largest);
      const Lanes factor(
          1 / (scales[row] < least_scale ? least_scale : scales[row]));
      float passed[kCodedBlock];
      for (std::int64_t i = 0; i < kCodedBlock; i += kLanes) {
        const auto scaled = kernels::load(numbers + i) * factor;
        Lanes count(0);
#pragma GCC unroll 15
        for (int bound = 0; bound < 15; ++bound) {
          count = count + scaled.gt(Lanes(bounds[bound]));
        }
        count.store(passed + i);
      }
      for (std::int64_t i = 0; i < kCodedBlock; i += 2) {
        *codes++ = static_cast<std::uint8_t>((16 * passed[i]) + passed[i + 1]);
      }
    }
  });
}

template <>
void OwnLoops::decode_4_bits(Block block, const float* levels,
                             const float* scales, const std::uint8_t* codes,
                             void* y) {
  with_type(block.type, [&]<typename Number>(Number) {
    auto* numbers = static_cast<Number*>(y);
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const LevelTable table(levels, scales[row]);
      for (std::int64_t i = 0; i < kCodedBlock; i += kLanes) {
        store(table(codes), numbers);
        codes += kLanes / 2;
        numbers += kLanes;
      }
    }
  });
}

}  // namespace ablate::kernels
