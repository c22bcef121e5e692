#include "collect/record_queue.h"

#include <algorithm>

namespace cfgprof {

void RecordQueue::push(std::uint64_t time, std::uint32_t tag, ByteView record) {
  entries_.push_back({time, newer_.size(), static_cast<std::uint32_t>(record.size()), tag});
  newer_.insert(newer_.end(), record.begin(), record.end());
  latest_ = std::max(latest_, time);
}

void RecordQueue::release_until(std::uint64_t time, const std::function<void(std::uint32_t, ByteView)>& visit) {
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  std::size_t held = 0;
  held_in_older_ = 0;
  for (const Entry entry : entries_) {
    const ByteView record = ByteView(entry.is_older ? older_ : newer_).subspan(entry.start, entry.size);
    if (entry.time <= time) {
      visit(entry.tag, record);
      continue;
    }
    entries_[held++] = {entry.time, entry.is_older ? newer_.size() : entry.start, entry.size, entry.tag, true};
    if (entry.is_older) newer_.insert(newer_.end(), record.begin(), record.end());
    held_in_older_ += entry.size;
  }
  entries_.resize(held);
  older_.swap(newer_);
  newer_.clear();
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
