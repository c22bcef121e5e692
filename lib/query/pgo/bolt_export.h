#pragma once

#include <functional>
#include <string>

#include "query/pgo/exported_build.h"

namespace cfgprof {

/// Opens the one selected build, and checks that BOLT can use a profile of it.
Result<ExportedBuild> open_for_bolt(const Catalogue& catalogue);

/// Passes the build's functions to `write`, and then gets the text from `finish`. Fails if that is empty.
Result<Exported<std::string>> export_for_bolt(ExportedBuild& build, const FunctionWriter& write,
                                              const std::function<std::string()>& finish, const Progress& progress);

}  // namespace cfgprof
