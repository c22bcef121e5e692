#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/bytes/bytes.h"

namespace cfgprof {

/// Puts records from several rings into time order. Records with equal times keep the order in which they were pushed.
class RecordQueue {
 public:
  /// `tag` is returned with the record, for example to say which event wrote it.
  void push(std::uint64_t time, std::uint32_t tag, ByteView record);
  /// Visits and removes all records up to and including `time`. `visit` must not push. Their bytes stay valid until the
  /// next release, whatever is pushed meanwhile.
  void release_until(std::uint64_t time, const std::function<void(std::uint32_t tag, ByteView record)>& visit);

  /// The time up to which half of the waiting records lie; zero if there are none.
  [[nodiscard]] std::uint64_t median_time() const;
  /// The latest time ever pushed.
  [[nodiscard]] std::uint64_t latest() const { return latest_; }
  [[nodiscard]] std::size_t size_in_bytes() const { return newer_.size() + held_in_older_; }

 private:
  struct Entry {
    std::uint64_t time;
    std::size_t start;
    std::uint32_t size;
    std::uint32_t tag;
    bool is_older = false;
  };

  std::vector<Entry> entries_;
  // Most records wait through one release, and stay in place while the buffers rotate. Only those that wait through a
  // second release are copied.
  Bytes newer_;
  Bytes older_;
  Bytes released_;
  std::size_t held_in_older_ = 0;
  std::uint64_t latest_ = 0;
};

}  // namespace cfgprof
