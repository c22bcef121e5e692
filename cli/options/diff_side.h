#pragma once

#include <string>

#include "query/catalogue/query.h"

namespace cfgprof {

/// A database file, or selectors such as `build=ab12,since=2h`, laid over what the options select.
Result<Query> parse_side(const std::string& text, Query query, Timestamp now);

}  // namespace cfgprof
