#pragma once

#include <string>
#include <vector>

#include "query/diff/sampled_side.h"

namespace cfgprof {

/// One side of a pair. Both pointers are null if that side has no sample of the function.
struct FunctionInBuild {
  const SampledBuild* build = nullptr;
  const SideFunction* function = nullptr;
};

/// The same function before and after.
struct FunctionPair {
  FunctionInBuild before;
  FunctionInBuild after;
  bool matched = true;  // both sides have the function's code, sampled or not
};

/// Removes clone suffixes, as in `f.isra.0`, `f [clone .constprop.1]` and `f.llvm.123`, which change with each build.
std::string stable_name(std::string name);

/// Puts every sampled function in one pair. Within a build they are matched by address; across builds by name, and
/// by content where names are missing or shared.
std::vector<FunctionPair> match_functions(const SampledSide& before, const SampledSide& after);

}  // namespace cfgprof
