#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "model_zoo/layers/batch.h"
#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

/// The keys and values of every sequence that is being decoded, in pages of
/// rows. It must outlive its pages.
class KeyValuePool {
 public:
  /// Sequences that branch often waste less with small pages. Each will grow by
  /// at most `growth` tokens, once it has been added.
  KeyValuePool(at::Device device, size_t growth,
               std::int64_t page_rows = kUsualPageRows);

  at::Device device() const { return device_; }
  std::int64_t page_rows() const { return page_rows_; }

  /// Set where attention reads in place only consecutive rows. Each sequence
  /// then has rows of its own, and this many to spare. What it shares with
  /// another is computed once, and copied once.
  std::optional<size_t> spare_rows() const { return spare_rows_; }

  /// The first row of some consecutive pages. They are free again when their
  /// last holder goes.
  using Page = std::shared_ptr<const std::int64_t>;
  Page take_pages(std::int64_t count);

  /// What a batch does to each layer.
  struct Writes {
    at::Tensor rows;  // Of its keys and values.
    // Then these rows, if there are any, are copied to those.
    at::Tensor copied_from;
    at::Tensor copied_to;
  };

  /// Writes a layer's keys and values, and gives all that it has.
  KeysAndValues store(size_t layer, const Writes& writes,
                      const KeysAndValues& added);

 private:
  static constexpr std::int64_t kUsualPageRows = 32;

  at::Device device_;
  std::optional<size_t> spare_rows_;
  std::int64_t page_rows_;
  std::int64_t rows_ = 0;
  std::set<std::int64_t> free_pages_;
  std::vector<KeysAndValues> layers_;
};

/// The tokens that a sequence has in the pool, and where they are.
class Context {
 public:
  Context() = default;

  /// An empty one, whose first `rows` rows will be consecutive.
  Context(KeyValuePool& pool, size_t rows);

  const Tokens& tokens() const { return tokens_; }

  /// The first `length` tokens, in the same rows. This context must not be cut
  /// shorter than that afterwards.
  Context shared_prefix(size_t length) const;

  /// Returns the row that the token is given.
  std::int64_t append(Token token, KeyValuePool& pool);
  void cut_to(size_t length);

  std::vector<KeySpan> spans() const;

  /// Whether its rows are consecutive, and no other context has them.
  bool is_alone() const;

  /// How many tokens fit right after its last.
  size_t room() const;

 private:
  struct Piece {
    KeyValuePool::Page page;
    std::int64_t capacity = 0;
    std::int64_t count = 0;
    bool borrowed = false;  // Its later rows are another sequence's.
  };

  Tokens tokens_;
  std::vector<Piece> pieces_;
};

/// Tokens to add to a context, of which the last `wanted` need logits.
struct Extension {
  Context* context = nullptr;
  Tokens tokens;
  size_t wanted = 1;
  size_t unkept = 0;  // So many at the end are computed, and then cut off.
};

/// Builds the batch that computes extensions, and stores them in the pool.
class CachedBatch {
 public:
  explicit CachedBatch(KeyValuePool& pool) : pool_(pool) {}

  /// Extends the context at once, so that a later one may share these tokens.
  void add(const Extension& extension);

  size_t rows() const { return tokens_.size(); }
  Batch finish() &&;

 private:
  void move_to_own_rows(Context& context, size_t room);

  KeyValuePool& pool_;
  Tokens tokens_;
  std::vector<std::int64_t> positions_;
  std::vector<std::int64_t> pool_rows_;
  std::vector<std::int64_t> wanted_rows_;
  AttentionMask mask_of_all_;
  AttentionMask mask_of_wanted_;
  std::map<std::int64_t, std::int64_t> origins_;  // Of rows that are copies.
  std::vector<Context> vacated_;  // Their rows are yet to be read.
};

}  // namespace ablate
