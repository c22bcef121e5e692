#pragma once

#include <optional>
#include <string>

#include "model/code/source_map.h"

// Tells the user's own source from that of a compiler or a package manager, which the user would not edit.

namespace cfgprof {

/// Whether the instruction has a line, and its innermost one is a library's.
bool is_library_code(const SourceMap& source, std::size_t instruction);

/// As FILE:LINE, the innermost line of the instruction's inline chain that is not a library's.
std::optional<std::string> own_line_of(const SourceMap& source, std::size_t instruction);

/// As FILE:LINE, or empty if the instruction has none.
std::string innermost_line_of(const SourceMap& source, std::size_t instruction);

/// What to try, if the instruction is part of a standard library's search or sort. Their code cannot be changed, but
/// the choice of them can.
std::optional<std::string_view> advice_on_library_code(const SourceMap& source, std::size_t instruction);

}  // namespace cfgprof
