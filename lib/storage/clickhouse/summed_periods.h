#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "storage/clickhouse/client.h"
#include "storage/clickhouse/conditions.h"

// What readers and the job that makes them both know of the fleet's sums. docs/internals/storage.md explains them.

namespace cfgprof {

/// The labels that sums keep. They have few values, unlike `host` and `pod`.
constexpr std::array<std::string_view, 4> kSummedLabels{"command", "namespace", "unit", "workload"};

struct PeriodLevel {
  Nanoseconds length;
  std::optional<Nanoseconds> used_for;  // after the period's end; then a longer one serves
};

/// The longest first.
inline constexpr std::array kPeriodLevels{PeriodLevel{std::chrono::days(1), std::nullopt},
                                          PeriodLevel{std::chrono::hours(1), std::chrono::days(2)},
                                          PeriodLevel{std::chrono::minutes(10), std::chrono::hours(3)}};

/// Whether sums of this period are still used.
bool is_period_in_use(TimeRange period, Timestamp now);

struct SummedPeriod {
  TimeRange period;
  std::uint64_t id = 0;
  std::uint64_t fingerprint = 0;
  Timestamp finished;
};

/// Those that had finished by then: the longest first, and of one period the latest first.
Result<std::vector<SummedPeriod>> read_summed_periods(ClickHouseClient& client, Timestamp by);

/// The shipments that start in a period.
struct PeriodShipments {
  std::uint64_t fingerprint = 0;
  Timestamp first_end = Timestamp::max();
  Timestamp last_start = Timestamp::min();
};

/// A count of the shipments that had been received by some time, in the shortest periods.
class ShipmentCensus {
 public:
  static Result<ShipmentCensus> take(ClickHouseClient& client, TimeRange range, Timestamp by);

  /// Absent if it has none.
  [[nodiscard]] std::optional<PeriodShipments> of(TimeRange period) const;
  /// Those of this length that have shipments, the earliest first.
  [[nodiscard]] std::vector<TimeRange> periods(Nanoseconds length) const;

 private:
  std::map<Timestamp, PeriodShipments> by_start_;
};

}  // namespace cfgprof
