#include "infer/module_evidence.h"

#include <algorithm>
#include <cmath>

#include "infer/cost_model.h"

namespace cfgprof {

ModuleEvidence::ModuleEvidence(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments) {
  for (const EvidenceGroup& group : evidence.groups) {
    const double unit = nanoseconds_per(group.source.unit);
    for (const TickRow& row : group.ticks) {
      if (row.role != TickRole::Sample || row.at.module != module || row.tally.count == 0) continue;
      const std::optional<ElfAddress> address = to_elf_address(segments, row.at.offset);
      if (!address) continue;
      // A recording may lack periods. Its samples still say where time went.
      const bool weighed = std::isfinite(row.tally.weight) && row.tally.weight > 0;
      const double weight = weighed ? row.tally.weight : static_cast<double>(row.tally.count);
      ticks_.push_back({.at = *address, .flags = row.flags, .count = row.tally.count, .nanoseconds = weight * unit});
    }
  }
  std::ranges::stable_sort(ticks_, {}, &Tick::at);
}

std::span<const Tick> ModuleEvidence::ticks_in(ElfRange range) const {
  const auto first = std::ranges::lower_bound(ticks_, range.start, {}, &Tick::at);
  return {first, std::ranges::lower_bound(first, ticks_.end(), range.end, {}, &Tick::at)};
}

std::vector<ElfAddress> ModuleEvidence::addresses() const {
  std::vector<ElfAddress> addresses;
  for (const Tick& tick : ticks_) {
    if (addresses.empty() || addresses.back() != tick.at) addresses.push_back(tick.at);
  }
  return addresses;
}

}  // namespace cfgprof
