#include "collect/perf/record_queue.h"

#include <algorithm>

namespace cfgprof {

void RecordQueue::push(std::uint64_t time, std::uint32_t tag, ByteView record) {
  entries_.push_back({time, newer_.size(), static_cast<std::uint32_t>(record.size()), tag});
  newer_.insert(newer_.end(), record.begin(), record.end());
  latest_ = std::max(latest_, time);
}

void RecordQueue::release_until(std::uint64_t time, const std::function<void(std::uint32_t, ByteView)>& visit) {
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  const auto bytes_of = [this](const Entry& entry) {
    return ByteView(entry.is_older ? older_ : newer_).subspan(entry.start, entry.size);
  };
  const auto first_held = std::ranges::upper_bound(entries_, time, {}, &Entry::time);
  held_in_older_ = 0;
  for (Entry& entry : std::span(first_held, entries_.end())) {
    if (entry.is_older) {
      const ByteView record = bytes_of(entry);
      entry.start = newer_.size();
      newer_.insert(newer_.end(), record.begin(), record.end());
    }
    entry.is_older = true;
    held_in_older_ += entry.size;
  }
  for (const Entry& entry : std::span(entries_.begin(), first_held)) visit(entry.tag, bytes_of(entry));
  entries_.erase(entries_.begin(), first_held);
  released_.swap(older_);
  older_.swap(newer_);
  newer_.clear();
  // One burst of records must not keep its memory for good.
  constexpr std::size_t kUsualBytes = 256 << 10;
  if (newer_.capacity() > 4 * std::max(older_.size(), kUsualBytes)) newer_.shrink_to_fit();
}

std::uint64_t RecordQueue::median_time() const {
  if (entries_.empty()) return 0;
  std::vector<std::uint64_t> times(entries_.size());
  std::ranges::transform(entries_, times.begin(), &Entry::time);
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

}  // namespace cfgprof
