#pragma once

#include <any>
#include <memory>
#include <span>

#include "common/json.h"
#include "runners/kit/datasets/document.h"

namespace ablate {

class Task;

/// One item of a corpus. The kit splits, hashes and compares examples without
/// knowing the type of their items, which only their runner does.
struct Example {
  std::string id;
  std::string text;  // What splitting and the check for overlap go by.
  std::shared_ptr<const std::any> item;
  /// All that a job takes from the item. Its hash is in the job's key.
  Json (*content)(const Example&) = nullptr;
  const Task* task = nullptr;  // The kit sets it.

  /// Copies of an example share one item, so its address identifies it.
  template <typename Item>
  const Item& as() const {
    return std::any_cast<const Item&>(*item);
  }
};
using Examples = std::span<const Example>;
using Dataset = CorpusOf<Example>;

/// An item has an `id` and a `text`. It also has a `content()`, unless it is
/// only an input to `predict` or its runner overrides Runner::digest.
template <typename Item>
Dataset dataset_of(CorpusOf<Item> corpus) {
  Dataset dataset{.notes = std::move(corpus.notes)};
  dataset.documents.reserve(corpus.documents.size());
  for (auto& item : corpus.documents) {
    auto& example = dataset.documents.emplace_back(item.id, item.text);
    if constexpr (requires { item.content(); }) {
      example.content = [](const Example& one) -> Json {
        return one.as<Item>().content();
      };
    }
    example.item = std::make_shared<std::any>(std::move(item));
  }
  return dataset;
}

template <typename Item>
std::vector<Item> items_of(Examples examples) {
  std::vector<Item> items;
  items.reserve(examples.size());
  for (const auto& example : examples) items.push_back(example.as<Item>());
  return items;
}

/// In order, and each but the last of this size.
inline std::vector<Examples> chunks_of(Examples examples, size_t size) {
  std::vector<Examples> chunks;
  for (size_t i = 0; i < examples.size(); i += size)
    chunks.push_back(examples.subspan(i, std::min(size, examples.size() - i)));
  return chunks;
}

/// The examples that a job is given of one split of a task.
struct Split {
  const Task* task = nullptr;
  /// "train", "validation", "test", or "test:NAME" for a named test set.
  std::string name;
  std::vector<Example> examples;

  /// "train", "validation" or "test".
  std::string role() const { return name.substr(0, name.find(':')); }
};

}  // namespace ablate
