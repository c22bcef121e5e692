#pragma once

#include "query/catalogue/function_time.h"

namespace cfgprof {

/// The time of at least the `count` hottest functions of a build, and of any that tie with them; 0 asks for all. It
/// reads the database's sums, and decodes little of the other functions.
Result<TimeByFunction> hottest_functions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                         std::size_t count);

}  // namespace cfgprof
