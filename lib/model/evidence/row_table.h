#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "base/huge_pages.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// Any row's key, in an order that sorts by module first.
struct RowKey {
  std::uint64_t modules = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  friend auto operator<=>(const RowKey&, const RowKey&) = default;
};

/// An open-addressing hash table that sums rows by key.
///
/// With branch stacks nearly all time goes into cache misses in this table, which a library's map cannot avoid. Here a
/// row is one cache line, and all the rows of a trace are prefetched together.
class RowTable {
 public:
  struct Sum {
    RowKey key;
    Tally tally;
    std::uint64_t mispredictions = 0;
    std::uint64_t last_trace = 0;

    [[nodiscard]] bool is_free() const { return last_trace == 0; }
  };
  static_assert(sizeof(Sum) == 64);
  using Sums = std::vector<Sum, HugePageAllocator<Sum>>;

  void add(const RowKey& key, const Tally& tally, std::uint64_t mispredictions = 0);

  void begin_trace() { ++trace_; }

  /// Counts each of `sightings` once, in the present trace.
  template <typename Sighting, typename KeyOf>
  void count(std::span<const Sighting> sightings, double weight, KeyOf key_of) {
    make_room(sightings.size());
    while (!sightings.empty()) {
      const std::size_t size = std::min(sightings.size(), kMaxPrefetchedRows);
      count_together(sightings.first(size), weight, key_of);
      sightings = sightings.subspan(size);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Returns the sums, ordered by key. Leaves the table empty.
  Sums take();

 private:
  static constexpr std::size_t kInitialSlots = 8;
  static constexpr std::size_t kMaxPrefetchedRows = 32;

  /// The top bits are the best mixed, so the slot is taken from them.
  static std::uint64_t hash_of(const RowKey& key) {
    const std::uint64_t mixed = key.first * 0x9e3779b97f4a7c15U + std::rotl(key.second, 32) + key.modules * 0x1000193U;
    return (mixed ^ mixed >> 29) * 0xc2b2ae3d27d4eb4fU;
  }

  template <typename Sighting, typename KeyOf>
  void count_together(std::span<const Sighting> sightings, double weight, KeyOf key_of) {
    const auto count_in = [weight, trace = trace_](Sum& sum, const Sighting& sighting) {
      sum.tally += {.count = 1, .traces = sum.last_trace != trace ? 1U : 0U, .weight = weight};
      sum.last_trace = trace;
      if constexpr (requires { sighting.mispredictions; }) sum.mispredictions += sighting.mispredictions;
    };
    std::array<Sum*, kMaxPrefetchedRows> homes;
    for (std::size_t i = 0; i < sightings.size(); ++i) {
      homes[i] = &slots_[hash_of(key_of(sightings[i])) >> shift_];
      __builtin_prefetch(homes[i], 1);
    }
    std::uint32_t elsewhere = 0;  // a bit for each sighting whose row is not in its home slot
    for (std::size_t i = 0; i < sightings.size(); ++i) {
      if (homes[i]->key == key_of(sightings[i]) && !homes[i]->is_free()) {
        count_in(*homes[i], sightings[i]);
      } else {
        __builtin_prefetch(homes[i] + 1, 1);
        elsewhere |= 1U << i;
      }
    }
    for (; elsewhere != 0; elsewhere &= elsewhere - 1) {
      const Sighting& sighting = sightings[std::countr_zero(elsewhere)];
      count_in(find(key_of(sighting)), sighting);
    }
  }

  void make_room(std::size_t more);
  /// Inserts the key if it is new, so `make_room` must have been called.
  Sum& find(const RowKey& key);

  Sums slots_ = Sums(kInitialSlots);  // probed linearly, and at most half full
  int shift_ = 64 - std::countr_zero(kInitialSlots);
  std::size_t size_ = 0;
  std::uint64_t trace_ = 1;
};

}  // namespace cfgprof
