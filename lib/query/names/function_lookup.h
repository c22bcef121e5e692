#pragma once

#include <optional>
#include <string>

#include "analysis/recover/program.h"
#include "base/progress.h"
#include "model/profile/call_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// A function of one of a catalogue's builds, with that build's code.
struct FoundFunction {
  const StoredBuild* build;
  Program program;
  FunctionId id;

  [[nodiscard]] FunctionName name() const {
    return {build->summary.module, program.name_of(id), program.address_of(id)};
  }
};

/// Finds the function that the user means by `name`, or the hottest function if there is no name. If a name exists only
/// as inlined code, the result is the function with the hottest copy of it.
Result<FoundFunction> find_function(const Catalogue& catalogue, const std::optional<std::string>& name,
                                    const Progress& progress);

/// The `MODULE+0xSTART` of the function that has the alias, symbol or address `name`. Absent unless that is one
/// function of a sampled build.
std::optional<std::string> place_of_function(const Catalogue& catalogue, const std::string& name,
                                             const Progress& progress);

}  // namespace cfgprof
