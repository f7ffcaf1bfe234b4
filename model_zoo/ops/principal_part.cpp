#include "model_zoo/ops/principal_part.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_qr.h>

#include "common/errors.h"
#include "model_zoo/ops/products.h"

namespace ablate {
namespace {

/// Of the largest eigenvalue: about what products in fp32 can resolve.
constexpr double kResidualTolerance = 1e-6;

/// Vectors beyond those that are wanted keep a poor start from missing one.
/// More would only swell the basis.
constexpr std::int64_t kSpareVectors = 2;

/// Orthonormal rows that span what `block` adds to the rows of `basis`. A trace
/// of noise stands in where it adds nothing, as with a matrix of low rank.
at::Tensor new_directions(const at::Tensor& block, const at::Tensor& basis,
                          const at::Generator& random) {
  auto rows =
      block.div(block.norm().clamp_min(1e-100))
          .add_(block.new_empty(block.sizes()).uniform_(-1e-12, 1e-12, random));
  // Once is not enough where most of the block is in the basis already.
  for (int pass = 0; pass < 2; ++pass) {
    const auto rest = rows.sub(rows.mm(basis.t()).mm(basis));
    rows = std::get<0>(at::linalg_qr(rest.t())).t();
  }
  return rows;
}

/// The first `rank` eigenvectors of matrix·matrixᵀ as rows, by block Lanczos. A
/// whole SVD of each of a 7B model's weights would take hours.
at::Tensor leading_left_vectors(const at::Tensor& matrix, std::int64_t rank) {
  const auto size = matrix.size(0);
  const auto random = at::detail::createCPUGenerator(0);
  auto block = at::empty({rank + kSpareVectors, size}, at::kDouble)
                   .normal_(0, 1, random);
  auto basis = block.new_empty({0, size});
  auto images = basis;
  for (std::int64_t checked = 0;;) {
    const auto rows =
        new_directions(block.slice(0, 0, size - basis.size(0)), basis, random);
    const auto half =
        wide_product(rows.to(at::kFloat).to(matrix.device()), matrix);
    block = wide_product(half, matrix.t()).cpu().to(at::kDouble);
    if (!block.isfinite().all().item<bool>()) {
      throw InputError("the checkpoint has a weight that is not finite");
    }
    basis = at::cat({basis, rows});
    images = at::cat({images, block});
    // A check costs the cube of the basis, so they grow rarer.
    const bool complete = basis.size(0) == size;
    if (!complete && 3 * basis.size(0) < 4 * checked) continue;
    checked = basis.size(0);
    const auto [values, vectors] = at::linalg_eigh(images.mm(basis.t()));
    const auto leading = vectors.slice(1, -rank).flip(1).t();
    const auto image = leading.mm(images);
    const auto residuals = image.sub(image.mm(basis.t()).mm(basis)).norm(2, 1);
    if (complete || residuals.max().item<double>() <=
                        kResidualTolerance * values[-1].item<double>()) {
      return leading.mm(basis).to(at::kFloat);
    }
  }
}

}  // namespace

Factors principal_part(const at::Tensor& matrix, std::int64_t rank) {
  if (matrix.size(0) > matrix.size(1)) {
    const auto [left, right] = principal_part(matrix.t(), rank);
    return {right.t(), left.t()};
  }
  TORCH_CHECK(rank <= matrix.size(0), "the rank exceeds the matrix's");
  const at::NoGradGuard unseen;
  const auto u = leading_left_vectors(matrix, rank);
  const auto scaled_v = wide_product(u.to(matrix.device()), matrix).cpu();
  const auto roots = scaled_v.norm(2, 1, /*keepdim=*/true).sqrt();
  return {u.mul(roots).t(), scaled_v.div(roots.clamp_min(1e-30))};
}

}  // namespace ablate
