#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

/// The library's tokenizer, and what it has made of texts so far.
class LoadedTokenizer {
 public:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  /// What `load` gives, or gave for the same definition if tokenizers are kept.
  static std::shared_ptr<LoadedTokenizer> of(
      std::string_view definition, const std::function<Handle()>& load);

  explicit LoadedTokenizer(Handle handle) : handle_(std::move(handle)) {}

  void* handle() const { return handle_.get(); }

  /// What `encode` gives, or gave before for this text in this `manner`.
  Tokens remembered(std::string_view text, char manner,
                    const std::function<Tokens()>& encode);

 private:
  Handle handle_;
  std::unordered_map<std::string, std::vector<std::uint32_t>> known_;
  size_t known_bytes_ = 0;
};

}  // namespace ablate
