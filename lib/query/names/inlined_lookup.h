#pragma once

#include <optional>
#include <string>

#include "query/names/function_lookup.h"

// Finds a function that the user names where the compiler inlined it. Both need the builds' source lines.

namespace cfgprof {

/// The function with the hottest inlined copy of `name`, which it notes. Reading DWARF is slow, so it tries only a few
/// builds.
std::optional<FoundFunction> find_inlining_caller(const Catalogue& catalogue, const std::string& name);

/// For a function without samples of its own: notes where its inlined copies have some.
void note_inlined_copies(const Catalogue& catalogue, const FoundFunction& found, const std::string& name);

}  // namespace cfgprof
