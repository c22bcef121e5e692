#pragma once

#include <cstddef>
#include <string_view>

namespace cfgprof {

/// Enough to hold a first line with the longest names.
constexpr std::size_t kRecognisedBytes = std::size_t{1} << 16;

/// Whether a file with these first bytes begins as one of the outputs that `-o` writes. Another program's JSON, HTML,
/// DOT or SVG does not.
bool begins_as_own_output(std::string_view start);

}  // namespace cfgprof
