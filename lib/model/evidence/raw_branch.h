#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace cfgprof {

/// Taken branches within one module: how often each pair of `from` and `to` was seen. They are ELF addresses where the
/// module's file is known, and otherwise as they were stored.
using RawBranchCounts = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

/// Each module's branch counts, by the module's path.
using RawBranches = std::map<std::string, RawBranchCounts>;

}  // namespace cfgprof
