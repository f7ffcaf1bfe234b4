#include "model_zoo/weights/safetensors.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/safe_numerics.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <span>
#include <system_error>

#include "schema/errors.h"
#include "schema/files.h"
#include "schema/json.h"

namespace ablate {
namespace {

struct StoredType {
  std::string_view name;
  at::ScalarType type;
};

constexpr StoredType kStoredTypes[] = {
    {"F32", at::kFloat},  {"BF16", at::kBFloat16}, {"F16", at::kHalf},
    {"F64", at::kDouble}, {"I64", at::kLong},      {"I32", at::kInt},
    {"U8", at::kByte},    {"BOOL", at::kBool},
};

constexpr auto kMetadataKey = "__metadata__";
constexpr size_t kLengthBytes = sizeof(std::uint64_t);

using Mapping = std::shared_ptr<char>;

Mapping map_file(const std::filesystem::path& path, size_t size) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int error = errno;
  ::close(descriptor);
  if (start == MAP_FAILED) {
    if (error == ENOMEM) throw std::bad_alloc();
    throw std::system_error(error, std::generic_category(),
                            "cannot map " + path.string());
  }
  return {static_cast<char*>(start),
          [size](char* mapped) { ::munmap(mapped, size); }};
}

at::Tensor tensor_in(const Json& entry, const Mapping& mapping,
                     std::span<char> data) {
  const auto name = entry.at("dtype").get<std::string>();
  const auto* stored = std::ranges::find(kStoredTypes, name, &StoredType::name);
  if (stored == std::end(kStoredTypes)) {
    throw InputError("it has tensors of the unsupported type " + name);
  }
  const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
  const size_t begin = entry.at("data_offsets").at(0);
  const size_t end = entry.at("data_offsets").at(1);
  if (end > data.size()) throw InputError("it is cut short");
  const size_t element = c10::elementSize(stored->type);
  std::uint64_t bytes = element;
  bool valid = begin <= end;
  for (const auto extent : shape) {
    valid =
        valid && extent >= 0 &&
        !c10::mul_overflows(bytes, static_cast<std::uint64_t>(extent), &bytes);
  }
  if (!valid || bytes != end - begin) {
    throw InputError("a tensor's shape does not fit its bytes");
  }

  char* start = data.data() + begin;
  if (reinterpret_cast<std::uintptr_t>(start) % element == 0) {
    return at::from_blob(start, shape, [mapping](void*) {}, stored->type);
  }
  // Early writers did not align their data.
  auto copy = at::empty(shape, stored->type);
  std::memcpy(copy.data_ptr(), start, bytes);
  return copy;
}

TensorFile parse_safetensors(const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  if (size < kLengthBytes) throw InputError("it is cut short");
  const auto mapping = map_file(path, size);
  const std::span content(mapping.get() + kLengthBytes, size - kLengthBytes);
  std::uint64_t length = 0;
  std::memcpy(&length, mapping.get(), kLengthBytes);
  if (length > content.size()) {
    throw InputError("it is cut short, or of another format");
  }
  const auto header = Json::parse(content.data(), content.data() + length);
  TensorFile file;
  for (const auto& [name, entry] : header.items()) {
    if (name != kMetadataKey) {
      file.tensors[name] = tensor_in(entry, mapping, content.subspan(length));
    } else if (!entry.is_null()) {
      entry.get_to(file.metadata);
    }
  }
  return file;
}

}  // namespace

TensorFile read_safetensors(const std::filesystem::path& path) {
  open_for_reading(path);  // For its message.
  std::string cause;
  try {
    return parse_safetensors(path);
  } catch (const InputError& error) {
    cause = error.what();
  } catch (const Json::exception&) {
    cause = "its header is damaged";
  }
  throw InputError(
      fmt::format("cannot read {} as safetensors: {}", path.string(), cause));
}

void write_safetensors(const std::filesystem::path& path,
                       const TensorFile& file) {
  Json header{{kMetadataKey, file.metadata}};
  size_t size = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const auto* stored = std::ranges::find(kStoredTypes, tensor.scalar_type(),
                                           &StoredType::type);
    TORCH_CHECK(stored != std::end(kStoredTypes), "cannot store ", name);
    header[name] = {{"dtype", stored->name},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {size, size + tensor.nbytes()}}};
    size += tensor.nbytes();
  }
  auto text = to_text(header);
  while (text.size() % kLengthBytes != 0) text += ' ';
  const std::uint64_t length = text.size();

  std::string bytes(reinterpret_cast<const char*>(&length), kLengthBytes);
  bytes.reserve(kLengthBytes + length + size);
  bytes += text;
  for (const auto& [name, tensor] : file.tensors) {
    const auto dense = tensor.detach().cpu().contiguous();
    bytes.append(static_cast<const char*>(dense.const_data_ptr()),
                 dense.nbytes());
  }
  write_file_atomically(path, bytes);
}

}  // namespace ablate
