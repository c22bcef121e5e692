#pragma once

#include <optional>
#include <vector>

#include "analysis/infer/blend.h"

namespace cfgprof {

/// A call from a function, or a jump out of it, to one address of the same module.
struct Transfer {
  BlockId block{};
  std::optional<std::size_t> edge;  // of a jump
  ElfAddress to{};
  double share = 1;   // of the block's count, or the edge's
  double traced = 0;  // executions
};

/// Those that the code names or that traces saw.
std::vector<Transfer> transfers_of(const Cfg& cfg, const ModuleEvidence& evidence);

/// How often the caller's fit makes the transfer.
double count_of(const Transfer& transfer, const Blend& caller);

/// How often traces saw a function entered, from any module. `branches` sums the module's own branches to its address.
Traversals traced_entries(const Blend& function, const Tally& branches, const ModuleEvidence& evidence);

}  // namespace cfgprof
