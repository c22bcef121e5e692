#pragma once

#include <optional>
#include <set>
#include <span>

#include "model/evidence/shipment.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// The queued flushes that make up the next shipment. Call `oldest` and `encode` within one transaction.
class UnshippedFlushes {
 public:
  static Result<std::optional<UnshippedFlushes>> oldest(Connection& database);

  [[nodiscard]] const Shipment& shipment() const { return shipment_; }
  /// Sums one series at a time, which bounds the memory.
  [[nodiscard]] Result<std::vector<EncodedInsert>> encode();
  /// Takes the flushes off the queue, and puts `inserts` into the outbox as their shipment. Queues the code and the
  /// functions that they use.
  [[nodiscard]] Result<> replace_with(std::span<const EncodedInsert> inserts) const;

 private:
  explicit UnshippedFlushes(Connection& database) : database_(&database) {}
  Result<> choose_windows();
  Result<> read_run();
  Result<> read_totals();
  Result<> read_modules();
  [[nodiscard]] Result<EvidenceGroup> sum_series(std::int64_t series) const;
  [[nodiscard]] Result<StackTree> sum_stacks(std::int64_t series) const;
  [[nodiscard]] ModuleIndex index_of_id(std::int64_t module) const;
  void note_functions(const EvidenceGroup& group);

  Connection* database_;
  Shipment shipment_;
  Timestamp first_end_;
  std::int64_t run_ = 0;
  std::int64_t reported_losses_ = 0;  // samples lost earlier that the shipment counts as dropped: `lost_told`
  std::vector<std::int64_t> windows_;
  std::string window_list_;            // as JSON
  std::vector<std::int64_t> modules_;  // sorted ids; `shipment_.modules` begins with the same modules
  std::set<CodeLocation> functions_;   // the slots that the encoded rows use
};

}  // namespace cfgprof
