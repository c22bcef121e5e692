#pragma once

#include <string>
#include <vector>

#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// If much of the time is in `[anonymous code]`, says for each runtime that ran it which switch names that code.
std::vector<std::string> unnamed_code_notes(const Catalogue& catalogue);

}  // namespace cfgprof
