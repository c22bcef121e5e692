#include "graph/infrequent.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace cfgprof {
namespace {

Frequency coldest_frequent_count(std::span<const BlockProfile> blocks, double share) {
  std::vector<Frequency> counts;
  counts.reserve(blocks.size());
  __uint128_t rest = 0;
  for (const BlockProfile& block : blocks) {
    counts.push_back(block.count);
    rest += block.count.value();
  }
  std::ranges::sort(counts, std::greater{});

  const double allowed = static_cast<double>(rest) * share;
  for (const Frequency count : counts) {
    rest -= count.value();
    if (static_cast<double>(rest) <= allowed) return count;
  }
  return {};
}

}  // namespace

void mark_infrequent(std::span<BlockProfile> blocks, double share) {
  const Frequency threshold = coldest_frequent_count(blocks, share);
  for (BlockProfile& block : blocks) block.infrequent = block.count < threshold;
}

}  // namespace cfgprof
