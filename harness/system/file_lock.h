#pragma once

#include <filesystem>
#include <optional>

#include "harness/system/descriptor.h"

namespace ablate {

/// A flock(2) lock. The kernel releases it however its holder ends, so a lock
/// that can be taken proves that the holder is gone.
class FileLock {
 public:
  enum class Mode { kShared, kExclusive };

  /// Waits for the lock, creating the file if needed.
  FileLock(const std::filesystem::path& path, Mode mode);

  static std::optional<FileLock> try_exclusive(
      const std::filesystem::path& path);

  /// Whether someone holds it exclusively, or may: an unreadable file counts.
  static bool is_held(const std::filesystem::path& path);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  bool take(int operation) const;

  Descriptor file_;
};

}  // namespace ablate
