#pragma once

#include <span>
#include <vector>

#include "model_zoo/layers/prefix_tree.h"

namespace ablate {

/// One sequence's keys and values so far, in every layer.
class KeyValueCache {
 public:
  /// Stores [rows, key heads, head size] from `position` on.
  void store(size_t layer, std::int64_t position, const at::Tensor& keys,
             const at::Tensor& values);

  /// One query's attention over the first `length` positions.
  at::Tensor attend(size_t layer, std::int64_t length,
                    const at::Tensor& query) const;

 private:
  /// [2, key heads, capacity, head size], so that a head's keys lie together.
  std::vector<at::Tensor> layers_;
};

/// Reads whole prompts into their caches.
class PromptBatch final : public PrefixTree {
 public:
  PromptBatch(std::span<const Sequence> prompts,
              std::vector<KeyValueCache*> caches, at::Device device);

  at::Tensor attend(size_t layer, bool last, const at::Tensor& queries,
                    const at::Tensor& keys, const at::Tensor& values) override;

 private:
  std::vector<KeyValueCache*> caches_;
  std::vector<at::Tensor> prompt_rows_;
};

/// Takes each cached sequence one token further.
class StepBatch final : public Batch {
 public:
  StepBatch(const Tokens& next, std::vector<std::int64_t> lengths,
            std::vector<KeyValueCache*> caches, at::Device device);

  at::Tensor wanted(const at::Tensor& x) const override { return x; }
  at::Tensor attend(size_t layer, bool last, const at::Tensor& queries,
                    const at::Tensor& keys, const at::Tensor& values) override;

 private:
  std::vector<std::int64_t> lengths_;
  std::vector<KeyValueCache*> caches_;
};

}  // namespace ablate
