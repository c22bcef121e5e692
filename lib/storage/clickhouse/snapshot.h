#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/clickhouse/selected_rows.h"

namespace cfgprof {

/// One build, across all hosts. It can have several keys, since only hosts that read its file know its code hash.
struct FleetBuild {
  Module module;
  std::string code_hash;
  std::vector<std::string> paths;
  std::vector<std::uint64_t> keys;
};

/// A consistent view of a ClickHouse database: its builds, and the rows that it had received by one moment.
class Snapshot {
 public:
  static Result<Snapshot> take(std::unique_ptr<ClickHouseClient> client);

  [[nodiscard]] ClickHouseClient& client() const { return *client_; }
  [[nodiscard]] RowChooser& rows() const { return *rows_; }
  [[nodiscard]] const std::vector<FleetBuild>& builds() const { return builds_; }
  /// Null if there is none.
  [[nodiscard]] const FleetBuild* build_with_key(std::uint64_t key) const;
  [[nodiscard]] Result<const FleetBuild*> build_named(const std::string& identity) const;

 private:
  explicit Snapshot(std::unique_ptr<ClickHouseClient> client) : client_(std::move(client)) {}
  Result<> read_builds();

  std::unique_ptr<ClickHouseClient> client_;
  std::unique_ptr<RowChooser> rows_;
  std::vector<FleetBuild> builds_;
  std::map<std::uint64_t, std::size_t> by_key_;
  std::map<std::string, std::size_t> by_identity_;
};

/// Reads `kSourceColumns`. Absent for a source or unit that only a later version knows; such rows are left out.
std::optional<Source> read_source(ByteReader& in);

/// The condition that `kSourceColumns` describe this source.
std::string is_of_source(const Source& source);
/// The condition that `column` is one of the build's keys.
std::string is_key_of(std::string_view column, const FleetBuild& build);
/// An SQL condition on `region` that selects at least the evidence that starts in these ranges.
std::string is_in_regions_of(std::span<const FileRange> ranges);

}  // namespace cfgprof
