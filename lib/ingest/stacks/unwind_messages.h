#pragma once

#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <memory>

#include "base/files/file.h"
#include "model/code/address.h"

// What an UnwindClient and an UnwindServer send each other. Both are the same program, so values go as they lie in
// memory.
//
//   Share   a memory file, a `SharedArea`       -> nothing
//   Open    a file's id, and its descriptor     -> nothing
//   Close   a file's id                         -> nothing
//   Unwind  a count of address spaces, each a count of `CodeMapping`s; a count of jobs, each the position of its space,
//           its Architecture and RegisterValues, and the FileRange of its stack in the shared area
//           -> for each job, an address whose file is needed first, or else 0, the StackEnd and a count of
//           callers; then a count of the ids of files that have proved damaged

namespace cfgprof {

enum class UnwindRequest : std::uint8_t { Open, Close, Unwind, Share };

using UnwindFileId = std::uint64_t;
constexpr UnwindFileId kFileNotOpenedYet = 0;
constexpr UnwindFileId kFileUnusable = 1;

/// Memory that both map.
struct SharedArea {
  /// The file that the server is reading, which tells the client what a crash was due to.
  volatile UnwindFileId file_in_use;
  /// Through the socket, they would cost more than unwinding them does.
  std::array<std::uint8_t, 512 << 10> stacks;
};

struct UnmapSharedArea {
  void operator()(SharedArea* area) const { ::munmap(area, sizeof *area); }
};
using MappedArea = std::unique_ptr<SharedArea, UnmapSharedArea>;

inline Result<MappedArea> map_shared_area(const FileDescriptor& file) {
  void* area = ::mmap(nullptr, sizeof(SharedArea), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (area == MAP_FAILED) return fail_errno("cannot map the memory for stacks");
  return MappedArea(static_cast<SharedArea*>(area));
}

struct CodeMapping {
  AddressRange<RuntimeAddress> range;
  FileOffset offset{};
  UnwindFileId file = kFileNotOpenedYet;
};

}  // namespace cfgprof
