#include "runners/kit/training/memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <limits>
#include <memory>

#include "model_zoo/ops/device.h"

namespace ablate {
namespace {

/// How much the heap grows at a time. Only whole huge pages can be had.
constexpr int kHeapStep = 32 << 20;

/// Faulting activations in by small pages costs a twentieth of a short job.
void ask_for_huge_pages() {
  static char* const start = static_cast<char*>(::sbrk(0));
  static std::atomic<char*> end = start;
  auto* const now = static_cast<char*>(::sbrk(0));
  if (end.exchange(now) == now || now <= start) return;
  auto* const first =
      start - (reinterpret_cast<std::uintptr_t>(start) % ::getpagesize());
  ::madvise(first, now - first, MADV_HUGEPAGE);
}

/// glibc cannot fit an aligned request into a freed block of the very same
/// size, so libtorch's own allocator leaves hundreds of megabytes of holes.
struct PaddingAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    size_t space = bytes + c10::gAlignment;
    void* block = space > bytes ? std::malloc(space + sizeof(void*)) : nullptr;
    if (block == nullptr) throw std::bad_alloc();
    ask_for_huge_pages();
    // oneDNN frees by the data's address alone, so the block's goes before it.
    void* data = static_cast<void*>(static_cast<void**>(block) + 1);
    std::align(c10::gAlignment, bytes, data, space);
    static_cast<void**>(data)[-1] = block;
    return {data, data, release, c10::kCPU};
  }

  static void release(void* data) {
    if (data != nullptr) std::free(static_cast<void**>(data)[-1]);
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

void reuse_freed_memory() {
  static PaddingAllocator allocator;
  c10::SetCPUAllocator(&allocator);
  // Pages that went back to the kernel would be faulted in again at every step.
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  ::mallopt(M_TOP_PAD, kHeapStep);
}

void return_freed_memory() {
  ::malloc_trim(0);
  empty_gpu_cache();
}

}  // namespace ablate
