#pragma once

#include <functional>
#include <span>
#include <string>

#include "model/profile/time_profile.h"
#include "query/pgo/exported_build.h"

namespace cfgprof {

// Exports for profile viewers. Unlike those for optimisers, they include every selected build.

/// The time at each sampled address, for pprof.
Result<Exported<TimeProfile>> export_times(const Catalogue& catalogue, const Progress& progress);

/// Begins a module in a profile. The samples that fall in none of its functions go under `placeholder`.
using ModuleWriter = std::function<void(const Module&, std::span<const SampledAddress>, std::string placeholder)>;

/// Passes each module to `start_module`, followed by its functions to `write`, for callgrind.
Result<Coverage> export_modules(const Catalogue& catalogue, const ModuleWriter& start_module,
                                const FunctionWriter& write, const Progress& progress);

}  // namespace cfgprof
