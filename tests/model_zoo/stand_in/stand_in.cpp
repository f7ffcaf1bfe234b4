#include "tests/model_zoo/stand_in/stand_in.h"

#include <ATen/core/LegacyTypeDispatch.h>
#include <torch/library.h>

#include <algorithm>

#include "model_zoo/ops/device.h"
#include "tests/model_zoo/stand_in/memory.h"
#include "tests/model_zoo/stand_in/operators.h"

namespace ablate::testing {
namespace {

/// When the device is dry, results up to this size are zero, and not garbage.
constexpr std::int64_t kZeroedBytes = 1 << 22;

DeviceCounts device_counts;

bool is_among(std::string_view name,
              std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name.substr(name.find("::") + 2)) > 0;
}

void count(const std::string& name, std::int64_t bytes,
           std::int64_t launches = 1) {
  device_counts.launches += launches;
  device_counts.launches_of[name] += launches;
  device_counts.bytes += bytes;
}

void leave_undone(const at::Tensor& result) {
  if (bytes_of(result) <= kZeroedBytes) result.zero_();
}

/// By the rules of ATen/native/cuda/Copy.cu.
void copy_across(const at::Tensor& from, const at::Tensor& to,
                 bool non_blocking) {
  const auto reachable = [](const at::Tensor& x) {
    return is_on_stand_in(x) ? hidden_tensor(x) : x;
  };
  if (to.numel() == 0) return;
  if (from.is_cpu() || to.is_cpu()) {
    const bool pinned = is_pinned(from.is_cpu() ? from : to);
    if (!non_blocking || !pinned) ++device_counts.syncs;
  }
  count("aten::copy_", bytes_of(from) + bytes_of(to));
  if (stand_in_options().dry && to.is_floating_point()) {
    leave_undone(reachable(to));
  } else {
    reachable(to).copy_(reachable(from));
  }
}

/// One call of any other operator.
class Launch {
 public:
  Launch(const c10::OperatorHandle& handle, std::vector<c10::IValue> arguments)
      : handle_(handle), name_(handle.schema().name()), call_{handle.schema()} {
    for (size_t i = 0; i < arguments.size(); ++i) {
      call_.arguments.push_back(
          for_the_cpu(arguments[i], call_.schema.arguments()[i]));
    }
  }

  std::vector<c10::IValue> run() {
    TORCH_CHECK(name_ != stand_in_options().missing, name_, " is missing");
    auto results = computed();
    if (name_ == stand_in_options().wrong) results[0].toTensor().mul_(1.1);
    if (is_among(name_, {"_local_scalar_dense", "nonzero", "equal",
                         "masked_select", "_unique2", "bincount"})) {
      ++device_counts.syncs;
    }
    for (const auto& [tensor, hidden] : written_) {
      follow_resizing(tensor, hidden);
      bytes_ += bytes_of(hidden);
    }
    bool computes = !written_.empty();
    for (auto& result : results) {
      if (!result.isTensor() || !result.toTensor().defined()) continue;
      const auto hidden = result.toTensor();
      result = for_the_device(hidden);
      if (std::ranges::any_of(operands_, [&](const at::Tensor& operand) {
            return operand.is_alias_of(result.toTensor());
          })) {
        continue;
      }
      computes = true;
      bytes_ += bytes_of(hidden);
      if (name_ == "aten::index_select") call_.bytes = 2 * bytes_of(hidden);
    }
    if (computes && !allocates()) count(name_, moved_bytes(), call_.launches);
    return results;
  }

 private:
  bool allocates() const {
    return is_among(name_, {"empty", "empty_strided", "resize_"});
  }

  std::int64_t moved_bytes() const {
    // Rows that an index passes over are not touched.
    if (is_among(name_, {"index_copy", "index_add"}) && call_.has("out") &&
        call_.tensor("out").is_alias_of(call_.tensor("self"))) {
      return (name_ == "aten::index_add" ? 3 : 2) *
             bytes_of(call_.tensor("source"));
    }
    return call_.bytes.value_or(bytes_);
  }

  c10::IValue for_the_cpu(const c10::IValue& value,
                          const c10::Argument& argument) {
    if (value.isDevice()) return c10::Device(c10::kCPU);
    if (value.isTensor()) return for_the_cpu(value.toTensor(), argument);
    if (!value.isTensorList()) return value;
    auto tensors = value.toTensorVector();
    for (auto& tensor : tensors) tensor = for_the_cpu(tensor, argument);
    return tensors;
  }

  at::Tensor for_the_cpu(const at::Tensor& tensor,
                         const c10::Argument& argument) {
    if (!tensor.defined()) return tensor;
    const bool written =
        argument.alias_info() != nullptr && argument.alias_info()->isWrite();
    if (!is_on_stand_in(tensor)) {
      // Elementwise kernels take one number from the host as a constant.
      TORCH_CHECK(
          tensor.dim() == 0 && !written && handle_.hasTag(at::Tag::pointwise),
          name_, " got its ", argument.name(), " from another device");
      return tensor;
    }
    auto hidden = hidden_tensor(operands_.emplace_back(tensor));
    if (written) written_.emplace_back(tensor, hidden);
    const bool overwritten =
        argument.is_out() || (written && is_among(name_, {"fill_", "zero_"}));
    if (!overwritten) bytes_ += bytes_of(hidden);
    return hidden;
  }

  at::Tensor for_the_device(const at::Tensor& hidden) const {
    for (const auto& [tensor, twin] : written_) {
      if (twin.is_same(hidden)) return tensor;
    }
    return on_stand_in(hidden, operands_);
  }

  std::vector<c10::IValue> computed() {
    const bool dry = stand_in_options().dry;
    if (const auto own = own_operator(call_.schema)) return own(call_);
    std::vector<c10::IValue> stack;
    if (dry && !written_.empty() && written_[0].second.is_floating_point() &&
        written_[0].second.numel() > 0 && !allocates()) {
      for (const auto& [tensor, hidden] : written_) {
        leave_undone(hidden);
        stack.emplace_back(hidden);
      }
      stack.resize(call_.schema.returns().size());
      return stack;
    }
    stack = call_.arguments;
    handle_.callBoxed(stack);
    if (!dry && allocates() && written_.empty()) {
      // Whatever reads this before writing it will show.
      const auto& fresh = stack[0].toTensor();
      if (fresh.is_floating_point()) fresh.fill_(NAN);
    }
    return stack;
  }

  const c10::OperatorHandle& handle_;
  std::string name_;
  OperatorCall call_;
  std::vector<at::Tensor> operands_;
  std::vector<std::pair<at::Tensor, at::Tensor>> written_;  // With their twins.
  std::int64_t bytes_ = 0;
};

void run_on_stand_in(const c10::OperatorHandle& handle,
                     torch::jit::Stack* stack) {
  const at::AutoDispatchBelowADInplaceOrView unseen;
  auto arguments = torch::jit::pop(*stack, handle.schema().arguments().size());
  if (handle.schema().name() == "aten::_copy_from") {
    copy_across(arguments[0].toTensor(), arguments[1].toTensor(),
                arguments[2].toBool());
    stack->push_back(arguments[1]);
    return;
  }
  std::ranges::move(Launch(handle, std::move(arguments)).run(),
                    std::back_inserter(*stack));
}

void register_stand_in() {
  register_stand_in_runtime();
  const auto library = [](const char* space) {
    return torch::Library(torch::Library::IMPL, space,
                          c10::DispatchKey::PrivateUse1, __FILE__, __LINE__);
  };
  const auto kernel = [] {
    return torch::CppFunction::makeFromBoxedFunction<run_on_stand_in>();
  };
  static auto all = library("_");
  all.fallback(kernel());
  // CUDA has kernels for these, where other devices take many small steps.
  static auto fused = library("aten");
  for (const char* name : {"_fused_rms_norm", "native_layer_norm"}) {
    fused.impl(name, kernel());
  }
}

}  // namespace

c10::Device stand_in_device(const StandInOptions& options) {
  [[maybe_unused]] static const bool registered = (register_stand_in(), true);
  const c10::Device device(kStandIn, 0);
  stand_in_options() = options;
  gpu_at(device, /*afresh=*/true);
  take_counts();
  return device;
}

StandInOptions& stand_in_options() {
  static StandInOptions options;
  return options;
}

DeviceCounts take_counts() {
  device_counts.peak_memory = take_peak_memory();
  return std::exchange(device_counts, {});
}

}  // namespace ablate::testing
