#pragma once

#include <span>

#include "model/profile/profile.h"

namespace cfgprof {

constexpr double kDefaultInfrequentShare = 0.01;

/// Sets `infrequent` on the coldest blocks. Blocks are taken hottest first until they hold all but `share` of the total
/// count, and every block colder than the last one taken is infrequent. If nothing ran, none is.
void mark_infrequent(std::span<BlockProfile> blocks, double share);

}  // namespace cfgprof
