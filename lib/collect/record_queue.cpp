#include "collect/record_queue.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Time order jumps between the rings' records, which the processor cannot foresee.
void prefetch(ByteView record) {
  for (std::size_t at = 0; at < std::min<std::size_t>(record.size(), 1024); at += 64) __builtin_prefetch(&record[at]);
}

}  // namespace

void RecordQueue::push(std::uint64_t time, std::uint32_t tag, ByteView record) {
  entries_.push_back({time, newer_.size(), static_cast<std::uint32_t>(record.size()), tag});
  newer_.insert(newer_.end(), record.begin(), record.end());
  latest_ = std::max(latest_, time);
}

void RecordQueue::release_until(std::uint64_t time, const std::function<void(std::uint32_t, ByteView)>& visit) {
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  std::size_t held = 0;
  held_in_older_ = 0;
  const auto bytes_of = [this](const Entry& entry) {
    return ByteView(entry.is_older ? older_ : newer_).subspan(entry.start, entry.size);
  };
  for (std::size_t place = 0; place < entries_.size(); ++place) {
    const Entry entry = entries_[place];
    const ByteView record = bytes_of(entry);
    if (entry.time <= time) {
      if (place + 1 < entries_.size()) prefetch(bytes_of(entries_[place + 1]));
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
