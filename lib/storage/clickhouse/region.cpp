#include "storage/clickhouse/region.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace cfgprof {
namespace {

constexpr int kRegionBits = 18;

}  // namespace

std::uint16_t region_of(FileOffset offset) {
  return static_cast<std::uint16_t>((raw(offset) & UINT32_MAX) >> kRegionBits);
}

std::string is_in_regions_of(std::span<const FileRange> ranges) {
  std::set<std::uint16_t> regions;
  for (const FileRange range : ranges) {
    if (range.size() == 0) continue;
    // Regions repeat every 4 GiB.
    const std::uint64_t last = raw(range.start) + std::min<std::uint64_t>(range.size() - 1, UINT32_MAX);
    for (std::uint64_t number = raw(range.start) >> kRegionBits; number <= last >> kRegionBits; ++number) {
      regions.insert(region_of(FileOffset{number << kRegionBits}));
    }
  }
  return regions.empty() ? "region < 0" : fmt::format("region IN ({})", fmt::join(regions, ","));
}

}  // namespace cfgprof
