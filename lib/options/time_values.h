#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace cfgprof {

/// "90s", "1.5h", "1h30m", "2 days"; a bare number is seconds.
Result<Nanoseconds> parse_duration(std::string_view text);

/// A duration ago ("2h", "2 hours ago"), "now", seconds since 1970, or a day with or without a time and a zone. A day
/// is an ISO 8601 date, "today" or "yesterday", and stands for its start. A bare time is today's; with no zone, local.
Result<Timestamp> parse_time(std::string_view text, Timestamp now);

}  // namespace cfgprof
