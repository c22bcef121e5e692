#include "collect/aggregate/branch_ends.h"

namespace cfgprof {

void BranchFaults::add_to(NamedCounts& counts) const {
  // Databases hold these names, so none may change.
  static constexpr std::array<std::string_view, std::tuple_size_v<decltype(counts_)>> kNames{
      "zero-entry", "wrong-path",     "doubled-newest", "aborted-transaction", "kernel-end",
      "no-mapping", "anonymous-code", "backward-range", "split-range",         "sample-address"};
  for (std::size_t fault = 0; fault < counts_.size(); ++fault) {
    if (counts_[fault] != 0) counts[std::string(kNames[fault])] += counts_[fault];
  }
}

}  // namespace cfgprof
