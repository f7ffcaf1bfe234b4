#include "model_zoo/ops/large_product.h"

#include "model_zoo/ops/vectorised.h"

#ifdef ABLATE_ONEDNN
#include <algorithm>
#include <dnnl.hpp>
#include <string_view>
#endif

namespace ablate {
namespace {

#ifdef ABLATE_ONEDNN

/// Each number of rows is another primitive, and only a step's recur.
constexpr int kRememberedPrimitives = 128;

const dnnl::engine& cpu_engine() {
  static const auto engine = [] {
    dnnl::set_primitive_cache_capacity(kRememberedPrimitives);
    return dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return engine;
}

bool has_bf16_products() {
  constexpr auto kNeeded = static_cast<int>(dnnl::cpu_isa::avx512_core_bf16);
  static const auto isa = static_cast<int>(dnnl::get_effective_cpu_isa());
  return has_avx512() && (isa & kNeeded) == kNeeded;
}

/// The stride of a side of length one is arbitrary, and oneDNN reads it.
dnnl::memory::dims strides_of(const at::Tensor& matrix) {
  return matrix.is_contiguous() ? dnnl::memory::dims{matrix.size(1), 1}
                                : matrix.strides().vec();
}

dnnl::memory::desc layout_of(const at::Tensor& matrix) {
  using Type = dnnl::memory::data_type;
  const auto narrow =
      matrix.scalar_type() == at::kHalf ? Type::f16 : Type::bf16;
  return {matrix.sizes().vec(),
          matrix.scalar_type() == at::kFloat ? Type::f32 : narrow,
          strides_of(matrix)};
}

dnnl::memory view_of(const at::Tensor& matrix) {
  return {layout_of(matrix), cpu_engine(),
          const_cast<void*>(matrix.const_data_ptr())};
}

at::Tensor dense_one_way(const at::Tensor& matrix) {
  const bool by_rows =
      matrix.stride(1) == 1 && matrix.stride(0) >= matrix.size(1);
  return by_rows || matrix.t().is_contiguous() ? matrix : matrix.contiguous();
}

/// Without a kernel, oneDNN silently takes a scalar loop. In AVX2 it has none
/// for such widths as a vocabulary of 50,257.
bool has_widening_kernel(std::int64_t rows, const at::Tensor& right) {
  const auto wide = [&](std::int64_t columns) {
    return dnnl::memory::desc({rows, columns}, dnnl::memory::data_type::f32,
                              dnnl::memory::format_tag::ab);
  };
  const dnnl::matmul::primitive_desc chosen(cpu_engine(), wide(right.size(0)),
                                            layout_of(dense_one_way(right)),
                                            wide(right.size(1)));
  return !std::string_view(chosen.impl_info_str()).starts_with("ref");
}

/// Faster than the primitive below, and twice as fast at some widths in AVX2.
void sgemm_product(const at::Tensor& result, const at::Tensor& left,
                   const at::Tensor& right, bool add) {
  const auto order = [](const at::Tensor& x) {
    return strides_of(x)[1] == 1 ? 'N' : 'T';
  };
  const auto stride = [](const at::Tensor& x) {
    return std::ranges::max(strides_of(x));
  };
  dnnl::error::wrap_c_api(
      dnnl_sgemm(order(left), order(right), left.size(0), right.size(1),
                 left.size(1), /*alpha=*/1, left.const_data_ptr<float>(),
                 stride(left), right.const_data_ptr<float>(), stride(right),
                 /*beta=*/add ? 1 : 0, result.data_ptr<float>(),
                 stride(result)),
      "could not multiply two matrices");
}

void matmul_product(const at::Tensor& result, const at::Tensor& left,
                    const at::Tensor& right, bool add) {
  const auto a = view_of(left);
  const auto b = view_of(right);
  const auto c = view_of(result);
  dnnl::primitive_attr attributes;
  if (add) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  dnnl::stream stream(cpu_engine());
  dnnl::matmul(
      {cpu_engine(), a.get_desc(), b.get_desc(), c.get_desc(), attributes})
      .execute(stream,
               {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
  stream.wait();
}

#else

bool has_bf16_products() { return false; }

#endif

}  // namespace

bool cpu_has_bf16_products() { return has_bf16_products(); }

bool widens_in_product([[maybe_unused]] const at::Tensor& left,
                       [[maybe_unused]] const at::Tensor& right) {
#ifdef ABLATE_ONEDNN
  return is_vectorised(left) && (left.numel() == 0 || right.numel() == 0 ||
                                 has_widening_kernel(left.size(0), right));
#else
  return false;
#endif
}

void large_product(const at::Tensor& result, const at::Tensor& left,
                   const at::Tensor& right, bool add) {
#ifdef ABLATE_ONEDNN
  if (is_vectorised(result) && left.numel() > 0 && right.numel() > 0) {
    const auto product =
        right.scalar_type() == at::kFloat ? sgemm_product : matmul_product;
    product(result, dense_one_way(left), dense_one_way(right), add);
    return;
  }
#endif
  result.addmm_(left.to(at::kFloat), right.to(at::kFloat), add ? 1 : 0);
}

}  // namespace ablate
