#pragma once

#include <string_view>
#include <vector>

#include "analysis/recover/program.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// A function into which another was inlined, with the samples in the inlined code.
struct InlinedCopy {
  FunctionId caller{};
  std::uint64_t samples = 0;
};

/// Finds the sampled inlined copies of the function called `name`, most samples first. It needs the build's DWARF.
std::vector<InlinedCopy> find_inlined(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                      std::string_view name);

}  // namespace cfgprof
