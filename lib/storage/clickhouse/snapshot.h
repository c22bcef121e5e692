#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/evidence/evidence_reader.h"
#include "storage/clickhouse/client.h"

namespace cfgprof {

/// A build as reports know it. Hosts that have seen its file and hosts that have not give it different keys.
struct FleetBuild {
  Module module;
  std::string code_hash;
  std::vector<std::string> paths;
  std::vector<std::uint64_t> keys;
};

/// What a server had received by one second, and the builds that it names.
class Snapshot {
 public:
  static Result<Snapshot> take(std::unique_ptr<ClickHouseClient> client);

  [[nodiscard]] ClickHouseClient& client() const { return *client_; }
  [[nodiscard]] const std::vector<FleetBuild>& builds() const { return builds_; }
  /// Null if there is none.
  [[nodiscard]] const FleetBuild* build_with_key(std::uint64_t key) const;
  [[nodiscard]] Result<const FleetBuild*> build_named(const std::string& identity) const;

  /// "FROM ... PREWHERE ...", to which conditions can be added with AND. Each row counts once. Since it comes before
  /// FINAL, a condition must not tell the repeats of a row apart.
  [[nodiscard]] std::string selected_evidence(const Selection& selection, std::string_view array_join = {}) const;
  /// Quicker, but a row that was resent may come twice.
  [[nodiscard]] std::string selected_evidence_with_repeats(const Selection& selection) const;
  /// Like `selected_evidence`. Shipments have no labels, so only the times apply.
  [[nodiscard]] std::string selected_shipments(const Selection& selection, std::string_view array_join = {}) const;

 private:
  explicit Snapshot(std::unique_ptr<ClickHouseClient> client) : client_(std::move(client)) {}
  Result<> read_builds();
  [[nodiscard]] std::string once_each(std::string_view table, std::string_view array_join) const;
  [[nodiscard]] std::string within_times(const Selection& selection) const;

  std::unique_ptr<ClickHouseClient> client_;
  std::uint32_t moment_ = 0;
  std::vector<FleetBuild> builds_;
  std::map<std::uint64_t, std::size_t> by_key_;
  std::map<std::string, std::size_t> by_identity_;
};

/// The columns that `read_source` reads.
constexpr std::string_view kFleetSourceColumns = "source, event, unit, mispredictions, covers_kernel";
/// Absent for a source or unit that only a later version knows. Such rows are left out.
std::optional<Source> read_source(ByteReader& in);
Timestamp read_time(ByteReader& in);

/// The condition that `column` is one of the build's keys.
std::string is_key_of(std::string_view column, const FleetBuild& build);

}  // namespace cfgprof
