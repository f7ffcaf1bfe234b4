#pragma once

#include <algorithm>
#include <random>
#include <vector>

namespace ablate::testing {

/// Seeded choices for property tests.
class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  size_t below(size_t count) { return engine_() % count; }

  template <typename Item>
  Item one_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  template <typename Item>
  std::vector<Item> shuffled(std::vector<Item> items) {
    std::ranges::shuffle(items, engine_);
    return items;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace ablate::testing
