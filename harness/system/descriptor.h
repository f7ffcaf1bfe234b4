#pragma once

#include <filesystem>
#include <string>
#include <utility>

namespace ablate {

/// An open file that closes with its owner, and that children do not inherit.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  /// Takes open(2) flags. Throws an error that names the path.
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  /// A file with no name, in memory.
  static Descriptor in_memory();
  /// The end to read from, and the end to write to.
  static std::pair<Descriptor, Descriptor> pipe();

  int number() const { return number_; }

  /// Up to `limit` bytes from `offset`.
  std::string read_at(size_t offset, size_t limit) const;
  size_t size() const;
  std::string content() const { return read_at(0, size()); }

 private:
  int number_ = -1;
};

/// The last whole lines within `limit` bytes, as valid UTF-8 without NUL. Empty
/// if there is no such file.
std::string tail_of_file(const std::filesystem::path& path,
                         size_t limit = 8192);

/// The last line that is not blank, shortened to fit in a message.
std::string last_line(std::string_view text);

}  // namespace ablate
