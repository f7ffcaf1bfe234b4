#include "model_zoo/weights/resident.h"

#include <map>

#include "schema/file_stamp.h"

namespace ablate {
namespace {

struct ResidentFile {
  std::string stamp;
  NamedTensors tensors;
};

struct ResidentCopy {
  at::Tensor stored;  // Held, so that no other tensor can take its address.
  /// The model's own handle. If the model replaces its data, the old data is
  /// therefore freed at once.
  at::Tensor copy;
  c10::weak_intrusive_ptr<c10::StorageImpl> first_storage;

  bool is_replaced() const {
    return first_storage._unsafe_get_target() !=
           copy.storage().unsafeGetStorageImpl();
  }
};

struct Residents {
  bool are_kept = false;
  std::map<std::filesystem::path, ResidentFile> files;
  std::map<std::string, ResidentCopy> copies;
};

/// Never destroyed, since a GPU's allocator may go first.
Residents& residents() {
  static auto* const all = new Residents;
  return *all;
}

}  // namespace

void keep_weights_resident() { residents().are_kept = true; }

NamedTensors resident_file(const std::filesystem::path& file,
                           const std::function<NamedTensors()>& read) {
  if (!residents().are_kept) return read();
  auto& known = residents().files[file];
  if (auto stamp = stamp_of(file); stamp.empty() || stamp != known.stamp) {
    known = {std::move(stamp), read()};
  }
  return known.tensors;
}

at::Tensor resident_copy(const std::string& name, const at::Tensor& stored,
                         at::TensorOptions wanted,
                         const std::function<at::Tensor()>& convert) {
  if (!residents().are_kept) return convert();
  auto& copies = residents().copies;
  if (const auto found = copies.find(name); found != copies.end()) {
    const auto& known = found->second;
    if (known.stored.is_same(stored) && !known.is_replaced() &&
        known.copy.dtype() == wanted.dtype() &&
        known.copy.device() == wanted.device()) {
      return known.copy;
    }
    copies.erase(found);
  }
  auto copy = convert();
  copies.emplace(
      name, ResidentCopy{stored, copy, copy.storage().getWeakStorageImpl()});
  return copy;
}

void drop_resident_copy(const std::string& name) {
  residents().copies.erase(name);
}

void drop_replaced_copies() {
  std::erase_if(residents().copies,
                [](const auto& named) { return named.second.is_replaced(); });
}

}  // namespace ablate
