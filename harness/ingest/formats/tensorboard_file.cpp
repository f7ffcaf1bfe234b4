#include "harness/ingest/formats/tensorboard_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/crc.hpp>
#include <charconv>
#include <cmath>
#include <cstring>

#include "harness/ingest/formats/protobuf.h"
#include "harness/ingest/formats/split_rule.h"
#include "harness/system/descriptor.h"

namespace ablate {
namespace {

// A record is its length, a checksum of that, an Event, and a checksum of that.
constexpr size_t kLengthBytes = 8;
constexpr size_t kChecksumBytes = 4;
constexpr size_t kHeaderBytes = kLengthBytes + kChecksumBytes;
constexpr size_t kReadAheadBytes = size_t{1} << 20;
// Only images, audio and graphs are larger, and are passed over unread.
constexpr size_t kLargestRecord = size_t{16} << 20;

// The numbers of fields, by message.
enum EventField { kWallTime = 1, kStep = 2, kSummary = 5 };
enum ValueField { kTag = 1, kSimpleValue = 2, kTensor = 8, kMetadata = 9 };
enum MetadataField { kPluginData = 1 };
enum PluginField { kPluginName = 1, kPluginContent = 2 };
enum TensorField { kDtype = 1, kContent = 4, kFloats, kDoubles, kStrings = 8 };
enum Dtype { kFloat32 = 1, kFloat64 = 2 };
enum HparamsField { kSessionStart = 3 };
enum MapField { kEntry = 1, kEntryKey = 1, kEntryValue = 2 };
enum HparamField { kNumberValue = 2, kStringValue, kBoolValue };

template <typename Number>
Number from_bytes(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  if (bytes.size() != sizeof(Number))
    throw InputError("a number has the wrong size");
  Number number;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

/// TFRecord's masked CRC-32C.
bool has_checksum(std::string_view bytes, std::string_view checksum) {
  boost::crc_optimal<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return std::rotr(static_cast<std::uint32_t>(crc.checksum()), 15) +
             0xa282ead8U ==
         from_bytes<std::uint32_t>(checksum);
}

/// By its shortest decimal, so that 0.61 does not become 0.6100000143.
double widened(float number) {
  double wide = number;
  const auto text = fmt::to_string(number);
  if (std::isfinite(number))
    std::from_chars(text.data(), text.data() + text.size(), wide);
  return wide;
}

std::optional<double> scalar_in(std::string_view tensor) {
  const auto dtype = wire_field(tensor, kDtype).integer;
  auto bytes = wire_field(tensor, kContent).bytes;
  if (bytes.empty())
    bytes = wire_field(tensor, dtype == kFloat32 ? kFloats : kDoubles).bytes;
  if (dtype == kFloat32 && bytes.size() == sizeof(float))
    return widened(from_bytes<float>(bytes));
  if (dtype == kFloat64 && bytes.size() == sizeof(double))
    return from_bytes<double>(bytes);
  return std::nullopt;
}

void add_hparams(std::string_view content, Json& hparams) {
  for (const auto& entry :
       wire_fields(wire_field(content, kSessionStart).bytes)) {
    if (entry.number != kEntry) continue;
    auto& hparam = hparams[as_valid_text(
        std::string(wire_field(entry.bytes, kEntryKey).bytes))];
    for (const auto& [number, integer, bytes] :
         wire_fields(wire_field(entry.bytes, kEntryValue).bytes)) {
      if (number == kNumberValue) hparam = from_bytes<double>(bytes);
      if (number == kStringValue) hparam = as_valid_text(std::string(bytes));
      if (number == kBoolValue) hparam = integer != 0;
    }
  }
}

bool holds_event_file(const std::filesystem::path& folder) {
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end;
       !gone && entry != end; entry.increment(gone)) {
    if (is_tensorboard_file(*entry)) return true;
  }
  return false;
}

}  // namespace

bool is_tensorboard_file(const std::filesystem::path& path) {
  const auto name = path.filename().string();
  return name.find("tfevents") != std::string::npos &&
         !name.ends_with(".profile-empty");
}

void TensorBoardFile::read(const Take& take) {
  problem_.reset();
  const auto file = open_regular_file(path_);
  if (!file) {
    problem_ = "cannot be opened";
    return;
  }
  const size_t size = file->size();
  std::string block;
  size_t block_start = offset_;
  const auto next = [&](size_t count) {
    if (offset_ + count > block_start + block.size()) {
      block = file->read_at(offset_, std::max(count, kReadAheadBytes));
      block_start = offset_;
    }
    return std::string_view(block).substr(offset_ - block_start, count);
  };
  const auto stop = [&](std::string_view cause) {
    problem_ = fmt::format("{}, at byte {}", cause, offset_);
  };
  constexpr auto kCutShort = "ends in the middle of a record";
  constexpr auto kDamaged = "has a damaged record";
  if (size < offset_) return stop("was shortened after it had been read");
  while (offset_ < size) {
    const auto header = next(kHeaderBytes);
    if (header.size() < kHeaderBytes) return stop(kCutShort);
    const auto length_bytes = header.substr(0, kLengthBytes);
    if (!has_checksum(length_bytes, header.substr(kLengthBytes)))
      return stop(kDamaged);
    const auto length = from_bytes<std::uint64_t>(length_bytes);
    const size_t whole = kHeaderBytes + length + kChecksumBytes;
    if (length > size || whole > size - offset_) return stop(kCutShort);
    if (length <= kLargestRecord) {
      const auto record = next(whole);
      if (record.size() < whole) return stop(kCutShort);
      const auto event = record.substr(kHeaderBytes, length);
      if (!has_checksum(event, record.substr(kHeaderBytes + length)))
        return stop(kDamaged);
      std::vector<LoggedValue> values;
      try {
        take_event(event, [&](const auto& one) { values.push_back(one); });
      } catch (const InputError&) {
        return stop(kDamaged);
      }
      for (const auto& value : values) take(value);
    }
    offset_ += whole;
  }
}

void TensorBoardFile::take_event(std::string_view event, const Take& take) {
  std::int64_t step = 0;
  std::string_view summary;
  for (const auto& [number, integer, bytes] : wire_fields(event)) {
    if (number == kWallTime) last_time_ = from_bytes<double>(bytes);
    if (number == kStep) step = static_cast<std::int64_t>(integer);
    if (number == kSummary) summary = bytes;
  }
  if (first_time_ == 0) first_time_ = last_time_;
  for (const auto& value : wire_fields(summary))
    take_value(value.bytes, step, take);
}

void TensorBoardFile::take_value(std::string_view value, std::int64_t step,
                                 const Take& take) {
  std::string tag;
  std::optional<double> scalar;
  std::string_view tensor;
  std::string_view plugin;
  for (const auto& [number, integer, bytes] : wire_fields(value)) {
    if (number == kTag) tag = bytes;
    if (number == kSimpleValue) scalar = widened(from_bytes<float>(bytes));
    if (number == kTensor) tensor = bytes;
    if (number == kMetadata) plugin = wire_field(bytes, kPluginData).bytes;
  }
  if (!scalar) {
    auto& kind = plugins_[tag];
    if (!plugin.empty()) kind = wire_field(plugin, kPluginName).bytes;
    if (kind == "scalars") scalar = scalar_in(tensor);
    if (kind == "hparams")
      add_hparams(wire_field(plugin, kPluginContent).bytes, hparams_);
    if (kind == "text") texts_[tag] = wire_field(tensor, kStrings).bytes;
  }
  if (scalar) take({name_of(tag), step, *scalar, last_time_});
}

const std::string& TensorBoardFile::name_of(const std::string& tag) {
  const auto [known, fresh] = names_.try_emplace(tag, tag);
  auto& name = known->second;
  if (!fresh) return name;
  const auto folder = path_.parent_path();
  const auto last = folder.filename().string();
  auto flat = tag + '_';
  std::ranges::replace(flat, '/', '_');
  std::error_code unknown;
  if (last.starts_with(flat) && last.size() > flat.size() &&
      holds_event_file(folder.parent_path())) {
    name += '/' + last.substr(flat.size());  // torch's add_scalars.
  } else if (!tag.ends_with('/' + last) &&
             folder.parent_path().string().ends_with('/' + tag)) {
    name += '/' + last;  // tensorboardX's.
  } else if (split_of_word(last).value_or("train") != "train" &&
             (is_directory(folder.parent_path() / "train", unknown) ||
              is_directory(folder.parent_path() / "training", unknown))) {
    name = last + '/' + tag;
  }
  name = as_valid_text(name);
  return name;
}

}  // namespace ablate
