#pragma once

#include <string>

#include "query/catalogue/query.h"

namespace cfgprof {

/// Parses one side of `diff`: a database file, or selectors such as `build=ab12,since=2h`. These override `query`.
Result<Query> parse_side(const std::string& text, Query query, Timestamp now);

}  // namespace cfgprof
