#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <memory>
#include <string_view>

namespace ablate {

/// A file's bytes, read-only. They cost no memory until they are used, and
/// their pages are shared with other processes.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  std::string_view bytes() const { return {start_.get(), size_}; }

  /// The dense tensor at `offset`, which keeps the file mapped. Throws
  /// InputError if it does not lie in the file. Early writers did not align
  /// their data; such a tensor is good only for copying.
  at::Tensor tensor_at(size_t offset, at::IntArrayRef shape,
                       c10::ScalarType type) const;

 private:
  size_t size_;
  std::shared_ptr<char> start_;
};

/// Throws InputError if the shape is not that of any tensor.
size_t bytes_in(at::IntArrayRef shape, c10::ScalarType type);

/// Stops counting a mapped tensor as this process's memory. It stays readable.
void release_pages(const at::Tensor& tensor);

}  // namespace ablate
