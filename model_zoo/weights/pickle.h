#pragma once

#include <c10/core/ScalarType.h>

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

/// Reads what torch.save pickles of a dictionary of tensors, as data only: it
/// looks nothing up and calls nothing. Throws InputError with the cause.
class Unpickler {
 public:
  struct Value {
    enum Kind { kOther, kNumber, kText, kGlobal, kItems, kStorage, kTensor };
    Kind kind = kOther;
    std::int64_t number = 0;
    std::string text;

    /// A list's or a tuple's; a dictionary's keys and values in turn; or the
    /// arguments that a storage or a tensor was made from.
    std::vector<Value*> items;

    const Value& expect(Kind wanted) const;
    const Value& at(size_t place, Kind wanted) const;
  };

  struct Storage {
    c10::ScalarType type;
    std::int64_t size;
  };

  explicit Unpickler(std::string_view bytes) : rest_(bytes) {}

  /// The next pickle. It lasts as long as the reader.
  const Value& next();

  /// Each that the pickles so far refer to, by its key.
  const std::map<std::string, Storage>& storages() const { return storages_; }

  /// What follows the pickles so far.
  std::string_view rest() const { return rest_; }

 private:
  void perform(unsigned char opcode);
  void call();
  void name_global(const std::string& module, const std::string& name);
  void refer_to_storage();
  void append(const std::vector<Value*>& items);

  std::string_view take(size_t count);
  std::uint32_t take_number(size_t bytes);
  std::string take_line();
  void push(Value value);
  Value& top() const;
  std::vector<Value*> pop(size_t count);
  std::vector<Value*> pop_to_mark();

  std::string_view rest_;
  std::deque<Value> values_;
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, Value*> memo_;
  std::map<std::string, Storage> storages_;
};

}  // namespace ablate
