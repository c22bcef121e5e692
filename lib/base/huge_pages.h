#pragma once

#include <cstddef>

namespace cfgprof {

void* allocate_for_random_access(std::size_t size);
void free_for_random_access(void* memory, std::size_t size);

/// An allocator that aligns to cache lines, and asks for huge pages for a large array: without them nearly every random
/// access to it misses the TLB.
template <typename T>
struct HugePageAllocator {
  using value_type = T;

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_for_random_access(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_for_random_access(memory, count * sizeof(T)); }
  friend bool operator==(HugePageAllocator, HugePageAllocator) = default;
};

}  // namespace cfgprof
