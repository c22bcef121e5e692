#pragma once

#include <array>
#include <cstdint>

namespace cfgprof {

/// The values of the column `evidence.kind`. The first three are in the order of TickRole.
enum class RowKind : std::uint8_t { Samples = 1, TraceStarts, TraceEnds, Ranges, Branches };
/// From `Samples` on.
constexpr std::array kRowKindNames{"samples", "trace-starts", "trace-ends", "ranges", "branches"};

}  // namespace cfgprof
