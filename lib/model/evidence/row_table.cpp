#include "model/evidence/row_table.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace cfgprof {

RowTable::Sum& RowTable::find(const RowKey& key) {
  constexpr std::uint64_t kInNoTrace = UINT64_MAX;
  const std::size_t home = hash_of(key) >> shift_;
  std::size_t at = home;
  while (!slots_[at].is_free() && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
  if (slots_[at].is_free()) {
    ++size_;
    return slots_[at] = {.key = key, .last_trace = kInNoTrace};
  }
  // The hotter of two rows gets the home slot, which is the one that is prefetched. No free slot lies between, so both
  // can still be found.
  if (slots_[at].tally.count <= slots_[home].tally.count) return slots_[at];
  std::swap(slots_[at], slots_[home]);
  return slots_[home];
}

void RowTable::add(const RowKey& key, const Tally& tally, std::uint64_t mispredictions) {
  make_room(1);
  Sum& sum = find(key);
  sum.tally += tally;
  sum.mispredictions = saturating_add(sum.mispredictions, mispredictions);
}

void RowTable::make_room(std::size_t more) {
  if (2 * (size_ + more) <= slots_.size()) return;
  const Sums old = std::exchange(slots_, Sums(std::bit_ceil(2 * (size_ + more))));
  shift_ = 64 - std::countr_zero(slots_.size());
  size_ = 0;
  for (const Sum& sum : old) {
    if (!sum.is_free()) find(sum.key) = sum;
  }
}

RowTable::Sums RowTable::take() {
  Sums sums = std::exchange(*this, {}).slots_;
  std::erase_if(sums, std::mem_fn(&Sum::is_free));
  std::ranges::sort(sums, {}, &Sum::key);
  return sums;
}

}  // namespace cfgprof
