#pragma once

#include <string>
#include <vector>

#include "query/catalogue/catalogue.h"

namespace cfgprof {

// The names that a function has beside its symbol.

/// Gives a stripped build's functions the names in its debug file, if a debug folder has that under its build-id. Two
/// sides of a diff do without, since only one of them may have such a file.
Result<Program> named_program(const Catalogue& catalogue, const StoredBuild& build);

/// The functions that an IFUNC may choose. Empty if there is no IFUNC at that function's address.
std::vector<FunctionId> choices_of(const Program& program, FunctionId resolver);

struct InlinedCopy {
  FunctionId host{};
  std::uint64_t samples = 0;
};

/// The functions in which samples fell in inlined code of that name, most samples first.
std::vector<InlinedCopy> find_inlined(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                      std::string_view name);

}  // namespace cfgprof
