#pragma once

#include <cstdint>
#include <span>

namespace cfgprof {

/// Cuts the discriminators in a `.debug_line` section to 24 bits, in place. libdw rejects a unit's whole line table if
/// one is wider, as those of Clang's pseudo-probes are.
void narrow_discriminators(std::span<std::uint8_t> section);

}  // namespace cfgprof
