#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "binary/isa/isa.h"

namespace cfgprof {

/// Whether a direct call from anywhere in the file leads to an address. Absent if that is not known.
using IsCalled = std::function<std::optional<bool>(ElfAddress)>;

/// Splits code that no table describes into functions, leaving out padding and data. `starts_function` says that one is
/// known to begin at its start, as at the entry point, or at a symbol with no size.
std::vector<ElfRange> split_into_functions(const Isa& isa, CodeView code, bool starts_function,
                                           const IsCalled& is_called);

}  // namespace cfgprof
