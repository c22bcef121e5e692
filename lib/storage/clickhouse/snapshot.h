#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/clickhouse/client.h"
#include "storage/evidence_reader.h"

namespace cfgprof {

/// One build, across all hosts. It can have several keys, since only hosts that read its file know its code hash.
struct FleetBuild {
  Module module;
  std::string code_hash;
  std::vector<std::string> paths;
  std::vector<std::uint64_t> keys;
};

/// A consistent view of a ClickHouse database: its builds, and SQL that selects only the rows received by one moment.
class Snapshot {
 public:
  static Result<Snapshot> take(std::unique_ptr<ClickHouseClient> client);

  [[nodiscard]] ClickHouseClient& client() const { return *client_; }
  [[nodiscard]] const std::vector<FleetBuild>& builds() const { return builds_; }
  /// Null if there is none.
  [[nodiscard]] const FleetBuild* build_with_key(std::uint64_t key) const;
  [[nodiscard]] Result<const FleetBuild*> build_named(const std::string& identity) const;

  /// "FROM ... PREWHERE ...", to which conditions can be added with AND. A resent row counts once. Conditions apply
  /// before FINAL, so each must be true for all copies of a row or for none.
  [[nodiscard]] std::string selected_evidence(const Selection& selection, std::string_view array_join = {}) const;
  /// Quicker, but a row that was resent may come twice.
  [[nodiscard]] std::string selected_evidence_with_repeats(const Selection& selection) const;
  /// Like `selected_evidence`.
  [[nodiscard]] std::string selected_stacks(const Selection& selection) const;
  /// The selected stacks, once for each of their modules, as the column `module`. A row that was resent may come twice.
  [[nodiscard]] std::string selected_modules_of_stacks(const Selection& selection) const;
  /// Like `selected_evidence`. Shipments have no labels, so only the times apply.
  [[nodiscard]] std::string selected_shipments(const Selection& selection, std::string_view array_join = {}) const;

 private:
  explicit Snapshot(std::unique_ptr<ClickHouseClient> client) : client_(std::move(client)) {}
  Result<> read_builds();
  [[nodiscard]] std::string from_deduplicated(std::string_view table, std::string_view array_join) const;
  [[nodiscard]] std::string within_times(const Selection& selection) const;

  std::unique_ptr<ClickHouseClient> client_;
  std::uint32_t taken_at_ = 0;
  std::vector<FleetBuild> builds_;
  std::map<std::uint64_t, std::size_t> by_key_;
  std::map<std::string, std::size_t> by_identity_;
};

/// Reads `kSourceColumns`. Absent for a source or unit that only a later version knows; such rows are left out.
std::optional<Source> read_source(ByteReader& in);
Timestamp read_time(ByteReader& in);

/// The condition that `kSourceColumns` describe this source.
std::string is_of_source(const Source& source);
/// The condition that `column` is one of the build's keys.
std::string is_key_of(std::string_view column, const FleetBuild& build);
/// An SQL condition on `region` that selects at least the evidence that starts in these ranges.
std::string is_in_regions_of(std::span<const FileRange> ranges);

}  // namespace cfgprof
