#pragma once

#include <string>

#include "model/code/build_names.h"
#include "model/profile/profile.h"

namespace cfgprof {

// The captions for source lines, calls and findings. Every string is printable.

/// The last part of a path.
std::string file_name_of(std::string_view path);

/// An instruction's innermost position that has a line; null if there is none.
const SourcePosition* line_position(const SourceMap& source, std::size_t instruction);

/// As "list.h:40".
std::string place_text(const SourceMap& source, const SourcePosition& position);

/// As "in push, inlined at main.c:12", where main.c:12 is in the outermost function. Empty if the code was not inlined.
std::string inlining_text(const SourceMap& source, const SourcePosition& position);

/// The text of the line, without its indent; empty if it is not known.
std::string line_text(const FunctionProfile& function, const SourcePosition& position);

/// A function's name, followed by its module's if that is not `current_module`.
std::string callee_text(const FunctionName& function, const Module& current_module, const BuildNames& names = {});

/// As "1a2b list.h:40: jump is … (evidence)".
std::string finding_text(const Finding& finding);

}  // namespace cfgprof
