#pragma once

#include <string>

#include "model/evidence/raw_branch.h"

namespace cfgprof {

/// A header line, then `module`, `from`, `to` and `count` with tabs between them, hottest first.
std::string evidence_table(const RawBranches& branches);

}  // namespace cfgprof
