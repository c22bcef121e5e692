#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "storage/clickhouse/roll_ups.h"
#include "storage/clickhouse/summed_periods.h"
#include "storage/evidence_reader.h"

namespace cfgprof {

/// The part of a query that says which rows it reads.
struct FleetRows {
  std::string table;
  std::string conditions;
  bool may_repeat = true;

  /// "FROM ... PREWHERE ...", to which conditions can be added with AND. A resent row counts once. Conditions apply
  /// before FINAL, so each must be true for all copies of a row or for none. Across shards, ClickHouse 18.16 takes
  /// FINAL only in queries that aggregate.
  [[nodiscard]] std::string sql(std::string_view array_join = {}) const;
  /// Quicker, but a row that was resent may come twice.
  [[nodiscard]] std::string sql_with_repeats(std::string_view array_join = {}) const;
};

/// Chooses the rows that hold each selected sample once, among those that had been received by one moment. Thread-safe.
class RowChooser {
 public:
  /// The client must outlive it.
  static Result<std::unique_ptr<RowChooser>> open(ClickHouseClient& client);

  /// That moment, by the server's clock.
  [[nodiscard]] Timestamp now() const { return now_; }
  [[nodiscard]] const std::vector<FleetRollUp>& roll_ups() const { return roll_ups_; }
  [[nodiscard]] const std::vector<SummedPeriod>& summed_periods() const { return periods_; }
  /// Whether readers would use a sum of this period.
  [[nodiscard]] bool may_be_summed(TimeRange period) const;

  Result<FleetRows> evidence(const Selection& selection);
  /// Together these hold the same, but the fleet's sums stand for as many shipments as they can. So they are quicker to
  /// read, but tell neither hosts nor times apart, and have only `kSummedLabels`.
  Result<std::vector<FleetRows>> evidence_with_sums(const Selection& selection);
  /// Likewise, for the shipments that start in a period.
  Result<std::vector<FleetRows>> evidence_with_sums(TimeRange period);
  Result<FleetRows> stacks(const Selection& selection);
  /// Quicker than `stacks`, for queries that sum nothing: a sample may be in several rows.
  [[nodiscard]] FleetRows stacks_with_repeats(const Selection& selection) const;
  /// Shipments have no labels, so only the times apply.
  [[nodiscard]] FleetRows shipments(const Selection& selection) const;

 private:
  /// The sums that stand for some of the rows, and the condition for the others.
  struct Cover {
    std::vector<std::uint64_t> sums;
    std::string rest;
  };
  using IsWhollySelected = std::function<bool(TimeRange, const PeriodShipments&)>;

  explicit RowChooser(ClickHouseClient& client) : client_(client) {}
  [[nodiscard]] bool is_rolled_up(Timestamp day) const;
  [[nodiscard]] std::string within_times(const Selection& selection) const;
  [[nodiscard]] std::string is_finished() const;
  Result<FleetRows> once_each(std::string_view table, const std::string& times, const std::string& series);
  Result<Cover> cover(TimeRange starts, const IsWhollySelected& is_selected);
  Result<std::vector<FleetRows>> covered_rows(const Cover& cover, const std::string& times, const std::string& series);

  ClickHouseClient& client_;
  Timestamp now_;
  std::vector<FleetRollUp> roll_ups_;
  std::vector<SummedPeriod> periods_;
  // A command asks the same many times, so answers are kept, by the SQL of their times.
  std::mutex mutex_;
  std::map<std::string, std::string> repeat_filters_;
  std::map<std::string, Cover> covers_;
};

}  // namespace cfgprof
