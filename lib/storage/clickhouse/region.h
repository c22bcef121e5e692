#pragma once

#include <span>
#include <string>

#include "model/code/address.h"

namespace cfgprof {

/// The column `region` of the rows that start there.
std::uint16_t region_of(FileOffset offset);

/// The condition that a row of the table may hold evidence that starts in one of these ranges. The index can use it.
std::string is_in_regions_of(std::span<const FileRange> ranges);

}  // namespace cfgprof
