#include "model_zoo/tuning/adapter_set.h"

namespace ablate {

/// One projection's adapters.
class AdapterSet::ByRow final : public Adapter {
 public:
  ByRow(const AdapterSet& set, std::vector<std::unique_ptr<Adapter>> adapters)
      : set_(set), adapters_(std::move(adapters)) {}

  at::Tensor product(const at::Tensor& x,
                     const FrozenWeight& weight) const override {
    std::int64_t all = 0;
    for (const auto& stretch : set_.stretches_) all += stretch.rows;
    std::vector<UpdatedRows> parts;
    parts.reserve(set_.stretches_.size());
    for (const auto& [adapter, rows, wanted] : set_.stretches_) {
      // The last layer computes only the wanted rows.
      parts.push_back({adapters_[adapter]->low_rank_update(),
                       x.size(0) == all ? rows : wanted});
    }
    return low_rank_by_rows(x, weight, parts);
  }

  at::Tensor merged(const FrozenWeight& /*weight*/) const override {
    throw std::logic_error("a set of adapters has no one merged weight");
  }

 private:
  const AdapterSet& set_;
  std::vector<std::unique_ptr<Adapter>> adapters_;
};

bool AdapterSet::suits(const AdapterOptions& options,
                       const Placement& placement) {
  const auto* kind = find_adapter(options.kind);
  return kind != nullptr && kind->shares_frozen_product() &&
         gains_by_sharing_products(placement.device);
}

AdapterSet::AdapterSet(Model& model,
                       std::span<const std::filesystem::path> tuned)
    : size_(tuned.size()) {
  TORCH_CHECK(model.weights().own_names().empty(),
              "adapters cannot share weights that each of them trained");
  std::map<Linear*, std::vector<std::unique_ptr<Adapter>>> taken;
  for (const auto& file : tuned) {
    restore_tuning(model, file);
    for (auto& linear : model.linears()) {
      if (auto adapter = linear.take_adapter())
        taken[&linear].push_back(std::move(adapter));
    }
  }
  for (auto& [linear, adapters] : taken) {
    TORCH_CHECK(adapters.size() == size_, "the adapters differ in targets");
    linear->adapt(std::make_unique<ByRow>(*this, std::move(adapters)));
  }
}

void AdapterSet::add_rows(size_t adapter, size_t rows, size_t wanted) {
  if (stretches_.empty() || stretches_.back().adapter != adapter)
    stretches_.push_back({adapter});
  stretches_.back().rows += static_cast<std::int64_t>(rows);
  stretches_.back().wanted += static_cast<std::int64_t>(wanted);
}

}  // namespace ablate
