#include "model_zoo/ops/products.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/large_product.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

/// Up to here, a library spends too long packing the other side. Its bf16
/// products are faster, and so repay that sooner.
constexpr std::int64_t kThin = 64;
constexpr std::int64_t kThinInBf16 = 16;

/// A piece stays in the cache between being widened and being multiplied, and
/// has enough rows to repay packing the other side again.
constexpr std::int64_t kWidenedElements = 1 << 20;
constexpr std::int64_t kLeastWidenedRows = 512;

constexpr std::int64_t kColumnsAtOnce = 192;
static_assert(kColumnsAtOnce % kNf4Block == 0);

/// Shares columns among the threads, in whole tiles of either kernel.
template <typename Part>
void over_columns(std::int64_t columns, const Part& part) {
  at::parallel_for(
      0, (columns + kColumnsAtOnce - 1) / kColumnsAtOnce, 1,
      [&](std::int64_t first, std::int64_t end) {
        const auto start = first * kColumnsAtOnce;
        const auto stop = std::min(end * kColumnsAtOnce, columns);
        with_loops([&](auto loops) { part(loops, start, stop - start); });
      });
}

at::Tensor thin_product(const at::Tensor& left, const at::Tensor& right) {
  const auto depth = left.size(1);
  auto result = left.new_empty({left.size(0), right.size(1)});
  over_columns(right.size(1),
               [&](auto loops, std::int64_t first, std::int64_t count) {
                 loops.multiply_transposed(
                     {result.data_ptr<float>() + first, result.size(1)},
                     {left.const_data_ptr<float>(), depth},
                     static_cast<const char*>(right.const_data_ptr()) +
                         (first * depth * right.element_size()),
                     right.scalar_type(), {left.size(0), count, depth});
               });
  return result;
}

/// Goes through `right` in the order in which it is stored.
at::Tensor widened_product(const at::Tensor& left, const at::Tensor& right) {
  const bool by_columns = !right.is_contiguous();
  const auto stored = by_columns ? right.t() : right;
  const auto height =
      std::max(kLeastWidenedRows, kWidenedElements / stored.size(1));
  auto result = left.new_empty({left.size(0), right.size(1)});
  for (std::int64_t first = 0; first < stored.size(0); first += height) {
    const auto piece = stored.slice(0, first, first + height).to(at::kFloat);
    if (by_columns) {
      large_product(result.slice(1, first, first + height), left, piece.t());
    } else {
      large_product(result, left.slice(1, first, first + height), piece,
                    /*add=*/first > 0);
    }
  }
  return result;
}

/// Calls `action(left, piece, first row)` for each piece of rows, with the two
/// in a type in which the CPU multiplies.
template <typename Action>
void over_pieces(const at::Tensor& left, const Nf4Matrix& matrix,
                 const Action& action) {
  const bool alike = left.scalar_type() == matrix.type &&
                     multiplies_in(matrix.type, left.device());
  const auto type = alike ? matrix.type : at::kFloat;
  const auto operand = left.to(type);
  const auto height =
      std::max(kLeastWidenedRows, kWidenedElements / matrix.columns) /
      kNf4Block * kNf4Block;
  for (std::int64_t first = 0; first < matrix.rows; first += height) {
    const auto end = std::min(first + height, matrix.rows);
    action(operand, dequantize(matrix, first, end).to(type), first);
  }
}

/// Each thread multiplies a few rows while they are still in its cache.
at::Tensor thin_quantized_product(const at::Tensor& x,
                                  const Nf4Matrix& matrix) {
  const auto wide = x.to(at::kFloat).contiguous();
  auto result = wide.new_empty({x.size(0), matrix.rows});
  over_columns(matrix.rows, [&](auto loops, std::int64_t start,
                                std::int64_t count) {
    for (auto first = start; first < start + count; first += kNf4Block) {
      const auto piece =
          dequantize(matrix, first, std::min(first + kNf4Block, start + count));
      loops.multiply_transposed({result.data_ptr<float>() + first, matrix.rows},
                                {wide.const_data_ptr<float>(), matrix.columns},
                                piece.const_data_ptr(), matrix.type,
                                {x.size(0), piece.size(0), matrix.columns});
    }
  });
  return result;
}

std::int64_t thin_limit(at::ScalarType left, at::ScalarType right,
                        at::Device device) {
  return left == right && left != at::kFloat && multiplies_in(left, device)
             ? kThinInBf16
             : kThin;
}

}  // namespace

at::Tensor wide_product(const at::Tensor& left, const at::Tensor& right) {
  const at::NoGradGuard unseen;
  const bool alike = left.scalar_type() == right.scalar_type() &&
                     multiplies_in(left.scalar_type(), left.device());
  if (alike && is_gpu(left.device())) return left.mm(right).to(at::kFloat);
  const auto thin =
      thin_limit(left.scalar_type(), right.scalar_type(), left.device());
  if (is_vectorised(left) && right.t().is_contiguous() &&
      std::min(left.size(0), right.size(1)) <= thin) {
    return thin_product(left.to(at::kFloat).contiguous(), right);
  }
  if (!alike && right.scalar_type() != at::kFloat &&
      !widens_in_product(left, right)) {
    return widened_product(left.to(at::kFloat), right);
  }
  auto result = left.new_empty({left.size(0), right.size(1)}, at::kFloat);
  large_product(result, alike ? left : left.to(at::kFloat), right);
  return result;
}

at::Tensor frozen_product(const at::Tensor& x, const FrozenWeight& weight) {
  const at::NoGradGuard unseen;
  const auto* matrix = weight.quantized();
  if (matrix == nullptr || !is_vectorised(x)) {
    return wide_product(x, weight.dense().t());
  }
  if (x.size(0) <= thin_limit(x.scalar_type(), matrix->type, x.device())) {
    return thin_quantized_product(x, *matrix);
  }
  auto result = x.new_empty({x.size(0), matrix->rows}, at::kFloat);
  over_pieces(x, *matrix, [&](auto& left, const auto& piece, auto first) {
    large_product(result.narrow(1, first, piece.size(0)), left, piece.t());
  });
  return result;
}

at::Tensor frozen_product_backward(const at::Tensor& grad_output,
                                   const FrozenWeight& weight) {
  const at::NoGradGuard unseen;
  const auto* matrix = weight.quantized();
  if (matrix == nullptr || !is_vectorised(grad_output)) {
    return wide_product(grad_output, weight.dense());
  }
  auto result =
      grad_output.new_empty({grad_output.size(0), matrix->columns}, at::kFloat);
  over_pieces(grad_output, *matrix,
              [&](auto& left, const auto& piece, auto first) {
                large_product(result, left.narrow(1, first, piece.size(0)),
                              piece, /*add=*/first > 0);
              });
  return result;
}

void add_thin_product(const at::Tensor& sum, const at::Tensor& left,
                      const at::Tensor& right) {
  const at::NoGradGuard unseen;
  if (!is_vectorised(sum) || !right.is_contiguous()) {
    sum.addmm_(left, right);
    return;
  }
  const auto columns = sum.size(1);
  over_columns(
      columns, [&](auto loops, std::int64_t first, std::int64_t count) {
        loops.multiply(
            {sum.data_ptr<float>() + first, columns},
            {left.const_data_ptr<float>(), left.stride(0), left.stride(1)},
            {right.const_data_ptr<float>() + first, columns},
            {sum.size(0), count, left.size(1)}, /*add=*/true);
      });
}

at::Tensor project(const at::Tensor& x, const at::Tensor& weight) {
  const auto type = x.scalar_type();
  if (is_gpu(x.device()) && multiplies_in(type, x.device())) {
    return x.mm(weight.to(type).t());
  }
  if (PlainComputation::is_on()) {
    return x.to(at::kFloat).mm(weight.to(type).to(at::kFloat).t()).to(type);
  }
  // A trained weight is held in fp32, and rounded for each product.
  const auto matrix = type == at::kFloat ? weight : weight.detach().to(type);
  const bool wants_dx = x.requires_grad();
  const auto kept = weight.requires_grad() ? x : at::Tensor();
  return with_gradient(
      wide_product(x, matrix.t()).to(type), {x, weight},
      [=](const at::Tensor& grad_output) {
        std::vector<at::Tensor> grad_inputs(2);
        if (wants_dx)
          grad_inputs[0] = wide_product(grad_output, matrix).to(type);
        if (!kept.defined()) return grad_inputs;
        // In the weight's own layout, so that autograd need
        // not copy it.
        grad_inputs[1] = matrix.is_contiguous()
                             ? wide_product(grad_output.t(), kept)
                             : wide_product(kept.t(), grad_output).t();
        return grad_inputs;
      });
}

/// Even the plain form is hand-written, since autograd would keep each
/// dequantised weight until the backward pass.
at::Tensor project(const at::Tensor& x, const FrozenWeight& weight) {
  if (weight.quantized() == nullptr) return project(x, weight.dense());
  const auto type = x.scalar_type();
  const bool as_they_are =
      is_gpu(x.device()) && multiplies_in(type, x.device());
  const auto y = as_they_are ? x.detach().mm(weight.dense().to(type).t())
                             : frozen_product(x, weight).to(type);
  return with_gradient(y, {x}, [=](const at::Tensor& grad_output) {
    return std::vector{
        as_they_are ? grad_output.mm(weight.dense().to(type))
                    : frozen_product_backward(grad_output, weight).to(type)};
  });
}

}  // namespace ablate
