#pragma once

#include <linux/perf_event.h>

#include <functional>

#include "base/bytes/bytes.h"

namespace cfgprof {

/// An event's ring buffer, mapped. The size of `data` is a power of two.
struct RingMemory {
  perf_event_mmap_page* control = nullptr;
  ByteView data;
};

/// The reading side of a perf ring buffer.
class RingReader {
 public:
  explicit RingReader(RingMemory memory) : memory_(memory) {}

  [[nodiscard]] bool has_records() const;
  /// Visits each waiting record, whose bytes last only for the call, then gives the room back to the kernel.
  /// Returns false if a header was corrupt, in which case all that followed it is discarded.
  bool drain(const std::function<void(ByteView)>& visit);

 private:
  ByteView contiguous(std::uint64_t position, std::size_t size);

  RingMemory memory_;
  Bytes joined_;  // for a record that straddles the end
};

}  // namespace cfgprof
