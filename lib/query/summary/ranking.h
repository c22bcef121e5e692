#pragma once

#include <map>

#include "base/progress.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

struct TimeSpent {
  std::uint64_t samples = 0;
  double share = 0;
};

/// What stands for a function's name in the part of a module that has no known functions.
std::string_view name_without_functions(const Module& module);

/// By function; the empty key holds what fell outside every function. `evidence` is about its first module.
using TimeByFunction = std::map<std::optional<FunctionId>, TimeSpent>;
TimeByFunction time_by_function(const Catalogue& catalogue, const Evidence& evidence, const Program& program);
/// Of these functions alone, which is quicker.
Result<TimeByFunction> time_of_functions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                         std::span<const FunctionId> functions);

using SamplesByAddress = std::map<ElfAddress, std::uint64_t>;
SamplesByAddress samples_by_address(const Evidence& evidence, const Program& program);

/// The `limit` hottest functions; all of them if it is 0.
Result<Ranking> rank_functions(const Catalogue& catalogue, std::size_t limit, const Progress& progress);

}  // namespace cfgprof
