#pragma once

#include "base/progress.h"
#include "model/profile/time_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// One build's samples by address, of all sources together. Those outside its segments are at address 0.
std::vector<SampledAddress> sampled_addresses(const Catalogue& catalogue, const Evidence& evidence,
                                              std::span<const LoadSegment> segments);

/// Of every selected build; empty if there are no samples. Source positions are given where DWARF is found.
Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress);

}  // namespace cfgprof
