#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace cfgprof {

/// An allocator that aligns to cache lines, and asks for huge pages for a large array: without them nearly every random
/// access to it misses the TLB.
template <typename T>
struct HugePageAllocator {
  using value_type = T;

  T* allocate(std::size_t count) {
    const std::size_t size = count * sizeof(T);
    void* const memory = ::operator new(size, alignment_for(size));
    if (size >= kHugePage) ::madvise(memory, size, MADV_HUGEPAGE);  // only a hint, so failure is ignored
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment_for(count * sizeof(T))); }
  friend bool operator==(HugePageAllocator, HugePageAllocator) = default;

 private:
  static constexpr std::size_t kCacheLine = 64;
  static constexpr std::size_t kHugePage = std::size_t{2} << 20;

  static std::align_val_t alignment_for(std::size_t size) {
    return std::align_val_t{size < kHugePage ? kCacheLine : kHugePage};
  }
};

}  // namespace cfgprof
