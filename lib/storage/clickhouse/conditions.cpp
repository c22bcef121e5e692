#include "storage/clickhouse/conditions.h"

#include <fmt/format.h>

namespace cfgprof {

std::string starts_in(TimeRange range) {
  return fmt::format("(start_time >= {} AND start_time < {})", nanoseconds_of(range.start), nanoseconds_of(range.end));
}

std::string is_received_by(Timestamp time) {
  return fmt::format("received <= toDateTime({})",
                     std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count());
}

std::string is_one_of(std::string_view expression, std::span<const std::uint64_t> numbers) {
  // Not a constant, which an old server does not take everywhere.
  if (numbers.empty()) return fmt::format("{0} != {0}", expression);
  return fmt::format("{} IN ({})", expression, fmt::join(numbers, ","));
}

Timestamp read_date_time(ByteReader& in) { return Timestamp(std::chrono::seconds(in.read<std::uint32_t>("time"))); }

Timestamp read_time(ByteReader& in) { return Timestamp(Nanoseconds(in.read<std::int64_t>("time"))); }

}  // namespace cfgprof
