#pragma once

#include <memory>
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
  /// Sequences that branch often waste less with small pages.
  explicit KeyValuePool(std::int64_t page_rows = 32) : page_rows_(page_rows) {}

  std::int64_t page_rows() const { return page_rows_; }

  /// A page's first row. The page is free again when its last holder goes.
  using Page = std::shared_ptr<const std::int64_t>;
  Page take_page();

  /// Writes a layer's keys and values to `rows`, and gives all that it has.
  KeysAndValues store(size_t layer, const at::Tensor& rows,
                      const KeysAndValues& added);

 private:
  std::int64_t page_rows_;
  std::int64_t rows_ = 0;
  std::set<std::int64_t> free_pages_;
  std::vector<KeysAndValues> layers_;
};

/// The tokens that a sequence has in the pool, and where they are.
class Context {
 public:
  const Tokens& tokens() const { return tokens_; }

  /// The first `length` tokens, in the same rows. This context must not be cut
  /// shorter than that afterwards.
  Context shared_prefix(size_t length) const;

  /// Returns the row that the token is given.
  std::int64_t append(Token token, KeyValuePool& pool);
  void cut_to(size_t length);

  std::vector<KeySpan> spans() const;

 private:
  struct Piece {
    KeyValuePool::Page page;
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
};

/// Builds the batch that computes extensions, and stores them in the pool.
class CachedBatch {
 public:
  explicit CachedBatch(KeyValuePool& pool) : pool_(pool) {}

  /// Extends the context at once, so that a later one may share these tokens.
  void add(const Extension& extension);

  size_t rows() const { return tokens_.size(); }
  Batch finish(at::Device device) &&;

 private:
  KeyValuePool& pool_;
  Tokens tokens_;
  std::vector<std::int64_t> positions_;
  std::vector<std::int64_t> pool_rows_;
  std::vector<std::int64_t> wanted_rows_;
  Sight sight_of_all_;
  Sight sight_of_wanted_;
};

}  // namespace ablate
