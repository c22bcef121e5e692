#pragma once

#include <cstdint>
#include <span>

namespace cfgprof {

/// libdw gives up a unit's whole line table if one discriminator exceeds 24 bits, as those of Clang's pseudo-probes do.
/// This clears the upper bits of such ones in a `.debug_line` section, in place.
void narrow_discriminators(std::span<std::uint8_t> section);

}  // namespace cfgprof
