#pragma once

#include <span>
#include <string>

#include "model/code/address.h"

namespace cfgprof {

/// The column `evidence.region` of a row that starts at this offset. Regions let a function's report read few rows.
std::uint16_t region_of(FileOffset offset);

/// An SQL condition on `region` that selects at least the evidence that starts in these ranges.
std::string is_in_regions_of(std::span<const FileRange> ranges);

}  // namespace cfgprof
