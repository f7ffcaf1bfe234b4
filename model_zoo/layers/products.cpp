#include "model_zoo/layers/products.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/mm.h>

#include <algorithm>

#include "model_zoo/layers/gradient.h"
#include "model_zoo/layers/vectorised.h"

namespace ablate {
namespace {

/// Up to here, BLAS spends too long packing the other side.
constexpr std::int64_t kThin = 64;

/// A piece stays in the cache between being widened and being multiplied, and
/// has enough rows to repay packing the other side again.
constexpr std::int64_t kWidenedElements = 1 << 20;
constexpr std::int64_t kLeastWidenedRows = 512;

constexpr std::int64_t kColumnsAtOnce = 48;

/// Shares columns among the threads, in whole tiles of either kernel.
template <typename Part>
void over_columns(std::int64_t columns, const Part& part) {
  at::parallel_for(0, (columns + kColumnsAtOnce - 1) / kColumnsAtOnce, 1,
                   [&](std::int64_t first, std::int64_t end) {
                     part(first * kColumnsAtOnce,
                          std::min(end * kColumnsAtOnce, columns) -
                              (first * kColumnsAtOnce));
                   });
}

at::Tensor thin_product(const at::Tensor& left, const at::Tensor& right) {
  const auto depth = left.size(1);
  auto result = left.new_empty({left.size(0), right.size(1)});
  over_columns(right.size(1), [&](std::int64_t first, std::int64_t count) {
    kernels::multiply_transposed(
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
      auto columns = result.slice(1, first, first + height);
      at::mm_out(columns, left, piece.t());
    } else {
      result.addmm_(left.slice(1, first, first + height), piece,
                    /*beta=*/first == 0 ? 0 : 1);
    }
  }
  return result;
}

}  // namespace

at::Tensor wide_product(const at::Tensor& left, const at::Tensor& right) {
  const at::NoGradGuard unseen;
  if (!left.is_cpu() && left.scalar_type() == right.scalar_type()) {
    return left.mm(right).to(at::kFloat);
  }
  const auto wide = left.to(at::kFloat);
  if (is_vectorised(left) && right.t().is_contiguous() &&
      std::min(left.size(0), right.size(1)) <= kThin) {
    return thin_product(wide.contiguous(), right);
  }
  return right.scalar_type() == at::kFloat ? wide.mm(right)
                                           : widened_product(wide, right);
}

void add_thin_product(const at::Tensor& sum, const at::Tensor& left,
                      const at::Tensor& right) {
  const at::NoGradGuard unseen;
  if (!is_vectorised(sum) || !right.is_contiguous()) {
    sum.addmm_(left, right);
    return;
  }
  const auto columns = sum.size(1);
  over_columns(columns, [&](std::int64_t first, std::int64_t count) {
    kernels::multiply(
        {sum.data_ptr<float>() + first, columns},
        {left.const_data_ptr<float>(), left.stride(0), left.stride(1)},
        {right.const_data_ptr<float>() + first, columns},
        {sum.size(0), count, left.size(1)}, /*add=*/true);
  });
}

at::Tensor project(const at::Tensor& x, const at::Tensor& weight) {
  const auto type = x.scalar_type();
  // A trained weight is held in fp32, and rounded for each product.
  const auto matrix = type == at::kFloat ? weight : weight.to(type);
  if (!x.is_cpu()) return x.mm(matrix.t());
  if (PlainComputation::is_on()) {
    return x.to(at::kFloat).mm(matrix.to(at::kFloat).t()).to(type);
  }
  const bool wants_dx = x.requires_grad();
  const auto kept = matrix.requires_grad() ? x : at::Tensor();
  return with_gradient(
      wide_product(x, matrix.t()).to(type), {x, matrix},
      [=](const at::Tensor& above) {
        return std::vector{
            wants_dx ? wide_product(above, matrix).to(type) : at::Tensor(),
            kept.defined() ? wide_product(above.t(), kept).to(type)
                           : at::Tensor()};
      });
}

}  // namespace ablate
