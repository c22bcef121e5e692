#include "collect/record_queue.h"

#include <algorithm>

namespace cfgprof {

void RecordQueue::push(std::uint64_t time, std::uint32_t tag, ByteView record) {
  entries_.push_back({time, bytes_.size(), static_cast<std::uint32_t>(record.size()), tag});
  bytes_.insert(bytes_.end(), record.begin(), record.end());
  latest_ = std::max(latest_, time);
}

void RecordQueue::release_until(std::uint64_t time, const std::function<void(std::uint32_t, ByteView)>& visit) {
  std::ranges::sort(
      entries_, [](const Entry& a, const Entry& b) { return a.time != b.time ? a.time < b.time : a.start < b.start; });
  spare_.clear();
  std::size_t held = 0;
  for (const Entry entry : entries_) {
    const ByteView record = ByteView(bytes_).subspan(entry.start, entry.size);
    if (entry.time <= time) {
      visit(entry.tag, record);
    } else {
      entries_[held++] = {entry.time, spare_.size(), entry.size, entry.tag};
      spare_.insert(spare_.end(), record.begin(), record.end());
    }
  }
  entries_.resize(held);
  bytes_.swap(spare_);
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
