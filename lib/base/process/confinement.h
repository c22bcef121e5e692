#pragma once

#include <cstddef>

#include "base/result.h"

namespace cfgprof {

/// Mapped files do not count toward this.
constexpr std::size_t kConfinedMemoryBytes = std::size_t{1} << 30;

/// Gives up, for good, root, every capability, and every system call but those for computing on open descriptors.
Result<> confine_this_process();

}  // namespace cfgprof
