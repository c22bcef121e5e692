#pragma once

#include "base/progress.h"
#include "model/profile/sample_profile.h"
#include "query/pgo/coverage.h"
#include "query/pgo/line_places.h"

namespace cfgprof {

/// Builds one sample profile of the selected programs and libraries, for Clang's or GCC's profile-guided optimisation.
/// It takes one build of each file. Warnings name the compiler flags that would make the profile better.
Result<Exported<SampleProfile>> export_for_compiler(const Catalogue& catalogue, Compiler compiler,
                                                    const Progress& progress);

}  // namespace cfgprof
