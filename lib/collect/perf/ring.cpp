#include "collect/perf/ring.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace cfgprof {
namespace {

/// The kernel writes a record and then the head, so acquiring the head makes the record visible.
std::uint64_t load_head(perf_event_mmap_page& control) {
  return std::atomic_ref(control.data_head).load(std::memory_order_acquire);
}

}  // namespace

bool RingReader::has_records() const { return load_head(*memory_.control) != memory_.control->data_tail; }

bool RingReader::drain(const std::function<void(ByteView)>& visit) {
  const std::uint64_t head = load_head(*memory_.control);
  std::uint64_t tail = memory_.control->data_tail;  // only we write it
  while (tail != head) {
    perf_event_header header{};
    std::memcpy(&header, contiguous(tail, sizeof header).data(), sizeof header);
    if (header.size < sizeof header || header.size > std::min<std::uint64_t>(head - tail, memory_.data.size())) break;
    visit(contiguous(tail, header.size));
    tail += header.size;
  }
  // Release, so that our reads are done before the kernel may overwrite the records.
  std::atomic_ref(memory_.control->data_tail).store(head, std::memory_order_release);
  return tail == head;
}

ByteView RingReader::contiguous(std::uint64_t position, std::size_t size) {
  const ByteView to_end = memory_.data.subspan(position & (memory_.data.size() - 1));
  if (size <= to_end.size()) return to_end.first(size);
  joined_.resize(size);
  std::memcpy(joined_.data(), to_end.data(), to_end.size());
  std::memcpy(joined_.data() + to_end.size(), memory_.data.data(), size - to_end.size());
  return joined_;
}

}  // namespace cfgprof
