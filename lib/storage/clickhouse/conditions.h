#pragma once

#include <span>
#include <string>

#include "base/bytes/byte_reader.h"
#include "base/time.h"

// Pieces of SQL, and the times that they deal in.

namespace cfgprof {

/// For an ARRAY JOIN of the table `evidence`: the upper halves of each element's offsets.
constexpr std::string_view kEachFirstHigh = "arrayResize(first_highs, length(firsts), first_high) AS fh";
constexpr std::string_view kEachSecondHigh = "arrayResize(second_highs, length(firsts), second_high) AS sh";

std::string starts_in(TimeRange range);
std::string is_received_by(Timestamp time);
/// The list may be empty.
std::string is_one_of(std::string_view expression, std::span<const std::uint64_t> numbers);

inline TimeRange day_from(Timestamp midnight) { return {midnight, midnight + std::chrono::days(1)}; }
inline Timestamp midnight_before(Timestamp time) { return std::chrono::floor<std::chrono::days>(time); }
inline std::int64_t nanoseconds_of(Timestamp time) { return time.time_since_epoch().count(); }

/// Reads a column of the type DateTime.
Timestamp read_date_time(ByteReader& in);
/// Reads a column of nanoseconds.
Timestamp read_time(ByteReader& in);

}  // namespace cfgprof
