#pragma once

#include <bit>
#include <span>
#include <vector>

#include "base/huge_pages.h"
#include "model/evidence.h"

namespace cfgprof {

/// Any row's key, in an order that sorts by module first.
struct RowKey {
  std::uint64_t modules = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  friend auto operator<=>(const RowKey&, const RowKey&) = default;
};

/// Sums by key. With branch stacks nearly all time goes into waiting for this table's memory, and a library's map can
/// do nothing about that. Here a row is one cache line, and those of a trace are all fetched at once.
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
    Sum* const slots = slots_.data();
    const int shift = shift_;
    const std::uint64_t trace = trace_;
    for (const Sighting& sighting : sightings) __builtin_prefetch(&slots[hash_of(key_of(sighting)) >> shift], 1);
    for (const Sighting& sighting : sightings) {
      const RowKey key = key_of(sighting);
      Sum* sum = &slots[hash_of(key) >> shift];
      if (sum->key != key || sum->is_free()) sum = &find(key_of(sighting));
      sum->tally += {.count = 1, .traces = sum->last_trace != trace ? 1U : 0U, .weight = weight};
      sum->last_trace = trace;
      if constexpr (requires { sighting.mispredicted; }) sum->mispredictions += sighting.mispredicted ? 1 : 0;
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Ordered by key. Leaves the table empty.
  Sums take();

 private:
  static constexpr std::size_t kFirstSize = 8;

  /// Its top bits are the good ones.
  static std::uint64_t hash_of(const RowKey& key) {
    const std::uint64_t mixed = key.first * 0x9e3779b97f4a7c15U + std::rotl(key.second, 32) + key.modules * 0x1000193U;
    return (mixed ^ mixed >> 29) * 0xc2b2ae3d27d4eb4fU;
  }

  void make_room(std::size_t more);
  /// Adds the key if it is new, for which there must be room.
  Sum& find(const RowKey& key);

  Sums slots_ = Sums(kFirstSize);  // probed linearly, and at most half full
  int shift_ = 64 - std::countr_zero(kFirstSize);
  std::size_t size_ = 0;
  std::uint64_t trace_ = 1;
};

}  // namespace cfgprof
