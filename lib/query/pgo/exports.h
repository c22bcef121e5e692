#pragma once

#include <functional>
#include <string>

#include "model/profile/sample_profile.h"
#include "model/profile/stacks/time_profile.h"
#include "query/pgo/exported_build.h"

namespace cfgprof {

// These two build one sample profile of the selected programs and libraries, for profile-guided optimisation. They take
// one build of each file. Warnings name the compiler flags that would make the profile better.

Result<Exported<SampleProfile>> export_for_clang(const Catalogue& catalogue, const Progress& progress);

struct GccProfile {
  SampleProfile functions;
  unsigned gcc_version = 0;  // the major version that it is for
};

/// Without a `gcc_version`, it is for the GCC that built the hottest program, or else library.
Result<Exported<GccProfile>> export_for_gcc(const Catalogue& catalogue, std::optional<unsigned> gcc_version,
                                            const Progress& progress);

/// Opens the one selected build, and checks that BOLT can use a profile of it.
Result<ExportedBuild> open_for_bolt(const Catalogue& catalogue);

/// Passes the build's functions to `write`, and then gets the text from `finish`. Fails if that is empty.
Result<Exported<std::string>> export_for_bolt(ExportedBuild& build, const FunctionWriter& write,
                                              const std::function<std::string()>& finish, const Progress& progress);

// Exports for profile viewers. Unlike those for optimisers, they include every selected build.

/// The time at each sampled address and in each stack, for pprof and folded stacks.
Result<Exported<TimeProfile>> export_times(const Catalogue& catalogue, const Progress& progress);

/// The same for callgrind, without the warnings that `export_modules` gives.
Result<TimeProfile> times_of_modules(const Catalogue& catalogue, const Progress& progress);

using ModuleWriter = std::function<void(const Module&)>;

/// Passes each module to `start_module`, followed by its functions to `write`, for callgrind.
Result<Coverage> export_modules(const Catalogue& catalogue, const ModuleWriter& start_module,
                                const FunctionWriter& write, const Progress& progress);

}  // namespace cfgprof
