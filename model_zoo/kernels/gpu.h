#pragma once

// Ablate's own GPU kernels. NVRTC compiles this file when a job starts, and the
// tests' stand-in device compiles it for the CPU. So it includes nothing, and a
// kernel's threads neither share memory nor wait for each other.
//
// A kernel's members are its inputs and then its outputs, in the order in which
// launch_kernel() is given them. T is the type of activations, and each thread
// handles N adjacent columns. All arithmetic is in fp32.

namespace ablate::gpu {

using Index = long long;

struct Bf16 {
  unsigned short bits;
};

struct Fp16 {
  unsigned short bits;
};

union Word {
  float number;
  unsigned bits;
};

inline float widened(float x) { return x; }
inline void round_to(float& result, float x) { result = x; }

inline float widened(Bf16 x) {
  Word word;
  word.bits = unsigned{x.bits} << 16;
  return word.number;
}

inline void round_to(Bf16& result, float x) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
#else
  const unsigned bits = Word{x}.bits;
  const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  result.bits = is_nan ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
#endif
}

#ifdef __CUDACC_RTC__
inline float widened(Fp16 x) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x.bits));
  return result;
}
inline void round_to(Fp16& result, float x) {
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
}
// Within a few steps of fp32. The exact functions would outlast the memory.
inline float sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }
inline float square_root(float x) { return sqrtf(x); }
inline float unfused_product(float x, float y) { return __fmul_rn(x, y); }
#else
// The stand-in defines these.
float widened(Fp16 x);
void round_to(Fp16& result, float x);
float sigmoid(float x);
float square_root(float x);
inline float unfused_product(float x, float y) { return x * y; }
#endif

/// What one instruction reads or writes, or two for 32 bytes.
template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packet {
  T at[N];
};

/// A matrix with dense rows, or a vector, whose `stride` is its length. `data`
/// is null for an undefined tensor.
template <typename T, int N>
struct Array {
  T* data;
  Index stride;

  Packet<T, N>& packet(Index row, Index column) const {
    return *reinterpret_cast<Packet<T, N>*>(data + (row * stride) + column);
  }

  Packet<float, N> load(Index row, Index column) const {
    const auto stored = packet(row, column);
    Packet<float, N> wide;
    for (int i = 0; i < N; ++i) wide.at[i] = widened(stored.at[i]);
    return wide;
  }

  /// Of a vector of factors that may be absent.
  Packet<float, N> load_or_ones(Index column) const {
    if (data != nullptr) return load(0, column);
    Packet<float, N> ones;
    for (float& one : ones.at) one = 1;
    return ones;
  }

  void store(Index row, Index column, const Packet<float, N>& wide) const {
    Packet<T, N> rounded;
    for (int i = 0; i < N; ++i) round_to(rounded.at[i], wide.at[i]);
#ifdef __CUDACC_RTC__
    // Left to itself, the compiler splits some of these stores.
    if constexpr (sizeof rounded == sizeof(uint4)) {
      __stwb(reinterpret_cast<uint4*>(&packet(row, column)),
             reinterpret_cast<uint4&>(rounded));
      return;
    }
#endif
    packet(row, column) = rounded;
  }
};

/// What all threads of a launch are told. There is one for each of `rows` and
/// each N of `columns`. Each kernel says what it takes the rest for.
struct Grid {
  Index rows = 0;
  Index columns = 0;
  Index count = 0;
  Index option = 0;
  float number = 0;
};

/// SiLU and tanh GELU are both x·sigmoid(u), for an odd polynomial u.
struct Activated {
  Activated(float x, bool gelu) {
    const float linear = gelu ? 1.5957691216F : 1;
    const float cubic = gelu ? 0.0713548163F * x * x : 0;
    const float share = sigmoid(x * (linear + cubic));
    value = x * share;
    slope = share + (value * (1 - share) * (linear + (3 * cubic)));
  }

  float value;
  float slope;
};

/// activation(gates∘gate_gains) ∘ up∘up_gains. `option` is 1 for GELU.
template <typename T, int N>
struct Gate {
  Array<T, N> gates, up;
  Array<float, N> gate_gains, up_gains;
  Array<T, N> output;

  void operator()(const Grid& grid, Index row, Index column) const {
    const auto g = gates.load(row, column);
    auto y = up.load(row, column);
    const auto g_gain = gate_gains.load_or_ones(column);
    const auto u_gain = up_gains.load_or_ones(column);
    for (int i = 0; i < N; ++i) {
      y.at[i] *= u_gain.at[i] *
                 Activated(g.at[i] * g_gain.at[i], grid.option == 1).value;
    }
    output.store(row, column, y);
  }
};

/// A thread takes every `grid.rows`th of `count` rows. Over those it sums each
/// scaled input times its gradient, if there are gains.
template <typename T, int N>
struct GateBackward {
  Array<T, N> gates, up, grad_output;
  Array<float, N> gate_gains, up_gains;
  Array<T, N> grad_gates, grad_up;
  Array<float, N> gate_sums, up_sums;

  void operator()(const Grid& grid, Index first, Index column) const {
    const auto g_gain = gate_gains.load_or_ones(column);
    const auto u_gain = up_gains.load_or_ones(column);
    Packet<float, N> g_sum{};
    Packet<float, N> u_sum{};
    for (Index row = first; row < grid.count; row += grid.rows) {
      auto g = gates.load(row, column);
      auto u = up.load(row, column);
      const auto grad = grad_output.load(row, column);
      for (int i = 0; i < N; ++i) {
        const float scaled_g = g.at[i] * g_gain.at[i];
        const float scaled_u = u.at[i] * u_gain.at[i];
        const Activated activated(scaled_g, grid.option == 1);
        const float grad_g = grad.at[i] * scaled_u * activated.slope;
        const float grad_u = grad.at[i] * activated.value;
        g_sum.at[i] += grad_g * scaled_g;
        u_sum.at[i] += grad_u * scaled_u;
        g.at[i] = grad_g * g_gain.at[i];
        u.at[i] = grad_u * u_gain.at[i];
      }
      grad_gates.store(row, column, g);
      grad_up.store(row, column, u);
    }
    if (gate_sums.data == nullptr) return;
    gate_sums.store(first, column, g_sum);
    up_sums.store(first, column, u_sum);
  }
};

/// y∘gains, in place.
template <typename T, int N>
struct Rescale {
  Array<float, N> gains;
  Array<T, N> y;

  void operator()(const Grid& /*grid*/, Index row, Index column) const {
    auto scaled = y.load(row, column);
    const auto gain = gains.load(0, column);
    for (int i = 0; i < N; ++i) scaled.at[i] *= gain.at[i];
    y.store(row, column, scaled);
  }
};

/// Rows are shared out and summed as in GateBackward.
template <typename T, int N>
struct RescaleBackward {
  Array<T, N> output, grad_output;
  Array<float, N> gains;
  Array<T, N> grad_input;
  Array<float, N> sums;

  void operator()(const Grid& grid, Index first, Index column) const {
    const auto gain = gains.load(0, column);
    Packet<float, N> sum{};
    for (Index row = first; row < grid.count; row += grid.rows) {
      const auto y = output.load(row, column);
      auto grad = grad_output.load(row, column);
      for (int i = 0; i < N; ++i) {
        sum.at[i] += grad.at[i] * y.at[i];
        grad.at[i] *= gain.at[i];
      }
      grad_input.store(row, column, grad);
    }
    sums.store(first, column, sum);
  }
};

/// DoRA's gain for each row: its magnitude over the root of its frozen square
/// and Σ b∘terms, whose rows are `count` long.
template <typename T, int N>
struct RowGains {
  Array<T, N> b;
  Array<float, N> terms, frozen_squares, magnitudes, gains;

  void operator()(const Grid& grid, Index row, Index /*column*/) const {
    float sum = 0;
    for (Index column = 0; column < grid.count; column += N) {
      const auto left = b.load(row, column);
      const auto right = terms.load(row, column);
      for (int i = 0; i < N; ++i) sum += left.at[i] * right.at[i];
    }
    // A row of zeros, as pruning leaves, must not give 0 / 0.
    const float square = frozen_squares.data[row] + sum;
    gains.data[row] =
        magnitudes.data[row] / square_root(square < 1e-24F ? 1e-24F : square);
  }
};

/// Rotary positions, for heads of twice `count`. A thread's column is among the
/// first halves of the heads. `number` is -1 to turn back, and otherwise 1.
template <typename T, int N>
struct Rotate {
  Array<T, N> x;
  Array<float, N> cosines, sines;
  Array<T, N> output;

  void operator()(const Grid& grid, Index row, Index column) const {
    const Index within =
        static_cast<unsigned>(column) % static_cast<unsigned>(grid.count);
    const Index place = (2 * column) - within;
    auto low = x.load(row, place);
    auto high = x.load(row, place + grid.count);
    const auto cosine = cosines.load(row, within);
    const auto sine = sines.load(row, within);
    for (int i = 0; i < N; ++i) {
      const float turn = grid.number * sine.at[i];
      const float turned = (low.at[i] * cosine.at[i]) - (high.at[i] * turn);
      high.at[i] = (high.at[i] * cosine.at[i]) + (low.at[i] * turn);
      low.at[i] = turned;
    }
    output.store(row, place, low);
    output.store(row, place + grid.count, high);
  }
};

/// Row r is the sum of the rows of x that `sources` lists from `starts[r]` to
/// before `starts[r + 1]`.
template <typename T, int N>
struct SumRows {
  Array<T, N> x;
  Array<int, 1> starts, sources;
  Array<T, N> output;

  void operator()(const Grid& /*grid*/, Index row, Index column) const {
    Packet<float, N> sum{};
    for (int at = starts.data[row]; at < starts.data[row + 1]; ++at) {
      const auto term = x.load(sources.data[at], column);
      for (int i = 0; i < N; ++i) sum.at[i] += term.at[i];
    }
    output.store(row, column, sum);
  }
};

constexpr int kMostJoined = 6;

/// Rounds vectors, and puts one after another.
template <typename T, int N>
struct Join {
  Array<float, N> parts[kMostJoined];
  Array<T, N> output;

  void operator()(const Grid& /*grid*/, Index /*row*/, Index column) const {
    auto own = parts[0];
    Index within = column;
    // Without an early exit, the loop unrolls and the parts stay in registers.
    for (int i = 1; i < kMostJoined; ++i) {
      const bool later = within >= own.stride;
      within -= later ? own.stride : 0;
      own.data = later ? parts[i].data : own.data;
      own.stride = later ? parts[i].stride : own.stride;
    }
    output.store(0, column, own.load(0, within));
  }
};

/// The blocks of an Nf4Matrix from number `count` on, as rows. `option` is the
/// size of a group, and `number` the offset of the scales.
template <typename T, int N>
struct Dequantize {
  Array<unsigned char, (N + 1) / 2> codes;  // A block to a row.
  Array<unsigned char, 1> scale_codes;
  Array<float, 1> scale_levels, group_scales, level_pairs;
  Array<T, N> output;

  void operator()(const Grid& grid, Index row, Index column) const {
    const auto block = static_cast<unsigned>(grid.count + row);
    // Rounded twice, so that the weights are the CPU's to the bit.
    const float scale =
        unfused_product(
            scale_levels.data[scale_codes.data[block]],
            group_scales.data[block / static_cast<unsigned>(grid.option)]) +
        grid.number;
    const auto bytes = codes.packet(block, column / 2);
    Packet<float, N> numbers;
    for (int i = 0; i < N; ++i) {
      const int byte = bytes.at[i / 2];
      const int code = (column + i) % 2 == 0 ? byte >> 4 : byte & 15;
      // The first sixteen pairs end in each level, and lie in one cache line.
      numbers.at[i] = level_pairs.data[(2 * code) + 1] * scale;
    }
    output.store(row, column, numbers);
  }
};

}  // namespace ablate::gpu
