#include "tests/model_zoo/stand_in/operators.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include "tests/model_zoo/stand_in/stand_in.h"

namespace ablate::testing {
namespace {

/// mm and addmm, which add up in fp32 and round once. The rules are those of
/// ATen/native/cuda/Blas.cpp and ATen/cuda/CUDABlas.cpp.
std::vector<c10::IValue> matrix_product(OperatorCall& call) {
  const bool adds = call.has("mat1");
  const auto left = call.tensor(adds ? "mat1" : "self");
  const auto right = call.tensor("mat2");
  const auto type = left.scalar_type();
  const auto out_type =
      call.has("out_dtype") ? call["out_dtype"].toScalarType() : type;
  TORCH_CHECK(
      left.dim() == 2 && right.dim() == 2 && left.size(1) == right.size(0),
      "the matrices cannot be multiplied");
  TORCH_CHECK(right.scalar_type() == type, "the matrices differ in type");
  TORCH_CHECK(out_type == type || out_type == at::kFloat,
              "out_dtype must be the input's type, or fp32");
  // Stricter than CUDA, which emulates some of these at a crawl.
  TORCH_CHECK(type != at::kBFloat16 || stand_in_options().ampere,
              "products in bf16 need compute capability 8.0");
  const std::vector shape{left.size(0), right.size(1)};
  const auto out =
      call.has("out") ? call.tensor("out") : at::empty(shape, out_type);
  TORCH_CHECK(out.scalar_type() == out_type && out.sizes() == shape,
              "the output has another type or shape");
  const double beta = adds ? call["beta"].toScalar().toDouble() : 0;
  call.bytes = bytes_of(left) + bytes_of(right) + bytes_of(out);
  if (beta != 0) {
    const auto addend = call.tensor("self");
    TORCH_CHECK(addend.scalar_type() == out_type, "the addend differs in type");
    *call.bytes += bytes_of(out);
    if (addend.const_data_ptr() != out.const_data_ptr()) {
      // cuBLAS adds only in place, so the addend is copied first.
      *call.bytes += bytes_of(addend) + bytes_of(out);
      ++call.launches;
    }
  }
  if (stand_in_options().dry) return {out};
  const auto sum = left.to(at::kFloat).mm(right.to(at::kFloat));
  if (adds) sum.mul_(call["alpha"].toScalar());
  if (beta != 0) sum.add_(call.tensor("self").to(at::kFloat), beta);
  return {out.copy_(sum)};
}

/// Of ATen/native/layer_norm.cpp and its CUDA kernel.
std::vector<c10::IValue> fused_rms_norm(OperatorCall& call) {
  const auto x = call.tensor("input");
  const auto weight = call.tensor("weight");
  TORCH_CHECK(!weight.defined() || weight.dtype() == x.dtype(),
              "the weight must have the input's type");
  if (stand_in_options().dry) {
    return {at::empty_like(x), at::empty({x.size(0), 1})};
  }
  const auto wide = x.to(at::kFloat);
  const auto scale =
      wide.square().mean(-1, true).add(call["eps"].toDouble()).rsqrt();
  const auto y = wide.mul(scale);
  return {(weight.defined() ? y.mul(weight) : y).to(x.dtype()), scale};
}

std::vector<c10::IValue> fused_rms_norm_backward(OperatorCall& call) {
  const auto x = call.tensor("input");
  if (stand_in_options().dry) return {at::empty_like(x), at::Tensor()};
  const auto weight = call.tensor("weight");
  const auto normed = x.mul(call.tensor("rstd"));
  const auto grad_output = call.tensor("grad_out").to(at::kFloat);
  const auto grad = weight.defined() ? grad_output.mul(weight) : grad_output;
  const auto grad_x = grad.sub(normed.mul(grad.mul(normed).mean(-1, true)))
                          .mul(call.tensor("rstd"));
  return {grad_x.to(x.dtype()),
          call["output_mask"].toBoolList()[1]
              ? grad_output.mul(normed).sum(0).to(x.dtype())
              : at::Tensor()};
}

}  // namespace

std::int64_t bytes_of(const at::Tensor& tensor) {
  if (!tensor.defined()) return 0;
  auto bytes = tensor.element_size();
  for (std::int64_t i = 0; i < tensor.dim(); ++i) {
    if (tensor.stride(i) != 0) bytes *= tensor.size(i);
  }
  return bytes;
}

OwnOperator own_operator(const c10::FunctionSchema& schema) {
  static const std::map<std::string, OwnOperator> operators{
      {"aten::mm", matrix_product},
      {"aten::addmm", matrix_product},
      {"aten::_fused_rms_norm", fused_rms_norm},
      {"aten::_fused_rms_norm_backward", fused_rms_norm_backward},
      {"ablate::kernel", own_kernel},
      {"aten::_flash_attention_forward", flash_attention},
      {"aten::_flash_attention_backward", flash_attention},
      {"aten::_efficient_attention_forward", efficient_attention},
      {"aten::_efficient_attention_backward", efficient_attention}};
  const auto found = operators.find(schema.name());
  return found == operators.end() ? nullptr : found->second;
}

}  // namespace ablate::testing
