#include "model/evidence/batch.h"

namespace cfgprof {
namespace {

void add_counts(NamedCounts& sums, const NamedCounts& more) {
  for (const auto& [name, count] : more) sums[name] = saturating_add(sums[name], count);
}

}  // namespace

std::uint64_t CollectionTotals::dropped_count() const {
  std::uint64_t total = 0;
  for (const auto& [reason, count] : dropped) total = saturating_add(total, count);
  return total;
}

CollectionTotals& CollectionTotals::operator+=(const CollectionTotals& other) {
  kept = saturating_add(kept, other.kept);
  add_counts(dropped, other.dropped);
  add_counts(dropped_branches, other.dropped_branches);
  add_counts(trace_ends, other.trace_ends);
  add_counts(stack_ends, other.stack_ends);
  profiled_cpu += other.profiled_cpu;
  added_cpu += other.added_cpu;
  return *this;
}

}  // namespace cfgprof
