#pragma once

#include <cstdint>

namespace cfgprof {

/// The values of the column `evidence.kind`. The first three are in the order of TickRole.
enum class RowKind : std::uint8_t { Samples = 1, TraceStarts, TraceEnds, Ranges, Branches };

}  // namespace cfgprof
