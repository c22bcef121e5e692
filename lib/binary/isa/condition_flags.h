#pragma once

#include <cstdint>
#include <optional>

#include "model/code/instruction.h"

namespace cfgprof {

// The condition flags as ticks store them. These are also their positions in the flags register of x86-64, the one
// architecture whose perf events give that register.
constexpr std::uint16_t kBorrowFlag = 0x001;  // an unsigned comparison found the left side below the right
constexpr std::uint16_t kUnorderedFlag = 0x004;
constexpr std::uint16_t kZeroFlag = 0x040;
constexpr std::uint16_t kSignFlag = 0x080;
constexpr std::uint16_t kOverflowFlag = 0x800;
constexpr std::uint16_t kConditionFlags = kBorrowFlag | kUnorderedFlag | kZeroFlag | kSignFlag | kOverflowFlag;

/// Whether a jump on `condition` is taken, given such flags. Absent if the flags alone do not decide it.
std::optional<bool> is_taken(Condition condition, std::uint16_t flags);

}  // namespace cfgprof
