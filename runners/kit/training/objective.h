#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>

namespace ablate {

/// All that the training loop knows of a task: items, and a loss over them.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual size_t size() const = 0;

  /// What the items of `part` add to the mean loss of `batch`. The shares of a
  /// batch's parts sum to its loss, however it is divided.
  virtual at::Tensor loss(std::span<const size_t> part,
                          std::span<const size_t> batch) const = 0;
};

/// The objective of `size` items whose Objective::loss is this function.
template <typename Loss>
std::unique_ptr<Objective> objective_of(size_t size, Loss loss) {
  class Given final : public Objective {
   public:
    Given(size_t items, Loss given) : size_(items), loss_(std::move(given)) {}

    size_t size() const override { return size_; }
    at::Tensor loss(std::span<const size_t> part,
                    std::span<const size_t> batch) const override {
      return loss_(part, batch);
    }

   private:
    size_t size_;
    Loss loss_;
  };
  return std::make_unique<Given>(size, std::move(loss));
}

}  // namespace ablate
