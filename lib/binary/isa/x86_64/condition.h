#pragma once

#include <cstdint>
#include <optional>

#include "model/code/instruction.h"

namespace cfgprof {

/// The bits of x86's flags register that conditional jumps read: CF, PF, ZF, SF and OF.
constexpr std::uint16_t kConditionFlags = 0x08c5;

/// Whether a jump on `condition` is taken; nothing if the flags alone do not say.
std::optional<bool> condition_holds(Condition condition, std::uint16_t flags);

}  // namespace cfgprof
