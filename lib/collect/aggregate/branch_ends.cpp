#include "collect/aggregate/branch_ends.h"

namespace cfgprof {

void BranchDrops::add_to(NamedCounts& counts) const {
  // Databases hold these names, so none may change.
  static constexpr std::array<std::string_view, std::tuple_size_v<decltype(counts_)>> kNames{
      "zero-entry", "wrong-path",     "doubled-newest", "aborted-transaction", "kernel-end",
      "no-mapping", "anonymous-code", "backward-range", "split-range",         "sample-address"};
  for (std::size_t drop_reason = 0; drop_reason < counts_.size(); ++drop_reason) {
    if (counts_[drop_reason] != 0) counts[std::string(kNames[drop_reason])] += counts_[drop_reason];
  }
}

}  // namespace cfgprof
