#pragma once

#include <optional>

#include "storage/ship/spool.h"

namespace cfgprof {

/// Reads the queued flushes that make up the next shipment. Use it within one transaction.
class UnshippedFlushes {
 public:
  static Result<std::optional<UnshippedFlushes>> oldest(Connection& database);

  [[nodiscard]] Shipment& shipment() { return shipment_; }
  [[nodiscard]] Timestamp first_end() const { return first_end_; }
  [[nodiscard]] const std::vector<std::int64_t>& windows() const { return windows_; }
  [[nodiscard]] const std::vector<std::int64_t>& modules() const { return modules_; }

  /// Sums one series at a time, which bounds the memory.
  [[nodiscard]] Result<> each_group(const Spool::GroupVisitor& visit) const;

 private:
  explicit UnshippedFlushes(Connection& database) : database_(&database) {}
  Result<> choose_windows();
  Result<> read_run();
  Result<> read_totals();
  Result<> read_modules();
  [[nodiscard]] Result<EvidenceGroup> sum_series(std::int64_t series) const;

  Connection* database_;
  Shipment shipment_;
  Timestamp first_end_;
  std::int64_t run_ = 0;
  std::vector<std::int64_t> windows_;
  std::string window_list_;            // as JSON
  std::vector<std::int64_t> modules_;  // sorted ids; `shipment_.modules` begins with the same modules
};

}  // namespace cfgprof
