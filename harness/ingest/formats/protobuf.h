#pragma once

// Protocol Buffers' wire format, for the few fields of TensorBoard's that
// matter.

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/errors.h"

namespace ablate {

struct WireField {
  std::uint64_t number = 0;
  std::uint64_t integer = 0;  // Of a varint.
  std::string_view bytes;     // Of any other type.
};

/// Throws InputError if the message is malformed.
inline std::vector<WireField> wire_fields(std::string_view message) {
  const auto take = [&](std::uint64_t size) {
    if (size > message.size()) throw InputError("a field is cut short");
    const auto bytes = message.substr(0, size);
    message.remove_prefix(size);
    return bytes;
  };
  const auto take_varint = [&] {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw InputError("a number is too long");
  };
  enum WireType { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  std::vector<WireField> fields;
  while (!message.empty()) {
    const auto key = take_varint();
    auto& field = fields.emplace_back(WireField{key >> 3});
    switch (key & 7) {
      case kVarint:
        field.integer = take_varint();
        break;
      case kFixed64:
        field.bytes = take(8);
        break;
      case kSized:
        field.bytes = take(take_varint());
        break;
      case kFixed32:
        field.bytes = take(4);
        break;
      default:
        throw InputError("a field has an unknown type");
    }
  }
  return fields;
}

/// The last field of that number. One that is absent has the number 0.
inline WireField wire_field(std::string_view message, std::uint64_t number) {
  WireField found;
  for (const auto& field : wire_fields(message)) {
    if (field.number == number) found = field;
  }
  return found;
}

}  // namespace ablate
