#pragma once

// The operators that only CUDA has, or that it computes otherwise than a CPU.

#include <ATen/core/dispatch/Dispatcher.h>

namespace ablate::testing {

/// A call, with the CPU's twins in place of the device's tensors.
struct OperatorCall {
  const c10::FunctionSchema& schema;
  std::vector<c10::IValue> arguments;
  std::optional<std::int64_t> bytes;  // If not those of its operands.
  std::int64_t launches = 1;

  const c10::IValue& operator[](const std::string& name) const {
    return arguments.at(schema.argumentIndexWithName(name).value());
  }
  bool has(const std::string& name) const {
    return schema.argumentIndexWithName(name).has_value();
  }

  /// Undefined if it is None.
  at::Tensor tensor(const std::string& name) const {
    return (*this)[name].isNone() ? at::Tensor() : (*this)[name].toTensor();
  }
};

/// Each distinct element counts once, however it is broadcast.
std::int64_t bytes_of(const at::Tensor& tensor);

using OwnOperator = std::vector<c10::IValue> (*)(OperatorCall&);

/// Null if the CPU's kernel will do.
OwnOperator own_operator(const c10::FunctionSchema& schema);

// In kernels.cpp.
std::vector<c10::IValue> own_kernel(OperatorCall& call);

// In attention.cpp.
std::vector<c10::IValue> flash_attention(OperatorCall& call);
std::vector<c10::IValue> efficient_attention(OperatorCall& call);

}  // namespace ablate::testing
