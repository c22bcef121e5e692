#include "base/huge_pages.h"

#include <sys/mman.h>

#include <new>

namespace cfgprof {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::align_val_t alignment_for(std::size_t size) { return std::align_val_t{size < kHugePage ? kCacheLine : kHugePage}; }

}  // namespace

void* allocate_for_random_access(std::size_t size) {
  void* const memory = ::operator new(size, alignment_for(size));
  if (size >= kHugePage) ::madvise(memory, size, MADV_HUGEPAGE);  // only a hint, so failure is ignored
  return memory;
}

void free_for_random_access(void* memory, std::size_t size) { ::operator delete(memory, alignment_for(size)); }

}  // namespace cfgprof
