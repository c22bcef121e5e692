#pragma once

#include "collect/perf/ring.h"

namespace cfgprof::test {

/// The writing side of a ring.
class FakeRing {
 public:
  explicit FakeRing(std::size_t size, std::uint64_t start = 0) : data_(size) {
    control_.data_head = start;
    control_.data_tail = start;
  }

  [[nodiscard]] RingMemory memory() { return {&control_, data_}; }
  [[nodiscard]] std::size_t room() const { return data_.size() - (control_.data_head - control_.data_tail); }

  /// False if there is no room.
  bool push(ByteView record) {
    if (record.size() > room()) return false;
    for (const std::uint8_t byte : record) data_[control_.data_head++ % data_.size()] = byte;
    return true;
  }

 private:
  perf_event_mmap_page control_{};
  Bytes data_;
};

}  // namespace cfgprof::test
