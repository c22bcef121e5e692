#pragma once

#include <string_view>

namespace cfgprof {

/// Whether the Levenshtein distance between the two is at most one edit for every four letters typed, up to three.
bool is_misspelling(std::string_view word, std::string_view typed);

}  // namespace cfgprof
