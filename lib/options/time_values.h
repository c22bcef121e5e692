#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace cfgprof {

/// "90s", "1.5h", "1h30m", "2 days"; a bare number is seconds.
Result<Nanoseconds> parse_duration(std::string_view text);

/// Accepts a duration before now ("2h", "2 hours ago"), "now", seconds since 1970, or a day with an optional time and
/// zone. A day is an ISO 8601 date, "today" or "yesterday", and alone means its midnight. A time alone is today's. The
/// default zone is the local one.
Result<Timestamp> parse_time(std::string_view text, Timestamp now);

}  // namespace cfgprof
