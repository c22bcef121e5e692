#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace cfgprof {

/// Demangles a C++ symbol with LLVM's parser, in the form that libiberty gives other names. `requires` clauses are left
/// out. Absent if the symbol is malformed, or if its name would be longer than `max_bytes`.
std::optional<std::string> demangle_with_llvm(std::string_view symbol, std::size_t max_bytes);

}  // namespace cfgprof
