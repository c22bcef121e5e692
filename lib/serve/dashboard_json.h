#pragma once

#include "query/summary/overview.h"
#include "query/summary/trend.h"

namespace cfgprof {

// The replies that docs/reference/reading/dashboard.md describes.
std::string overview_json(const Overview& overview);
std::string functions_json(const Ranking& ranking, const Trend& trend);

}  // namespace cfgprof
