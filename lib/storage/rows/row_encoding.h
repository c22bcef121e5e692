#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "model/evidence/row_accumulator.h"
#include "storage/evidence_reader.h"

// How each kind of evidence row is stored, in SQLite and in ClickHouse. Packing, roll-up, merging and shipping handle
// only flat rows, so a new kind is added in this unit, and to the Enum8 of ClickHouse's column `evidence.kind`.

namespace cfgprof {

/// The numbers are those of ClickHouse's column `evidence.kind`.
enum class RowKind : std::uint8_t { Samples = 1, TraceStarts, TraceEnds, Ranges, Branches };

/// What the stores need to know about one kind of row.
struct RowKindInfo {
  RowKind kind;
  std::string_view name;              // databases hold it, so it must not change
  RowKind blob_kind;                  // SQLite packs the rows into blobs of this kind
  EvidenceDetail min_detail;          // a query for less detail leaves the rows out
  std::optional<TickRole> tick_role;  // absent unless the rows are ticks
};

/// In the order of RowKind.
constexpr auto kRowKinds = std::to_array<RowKindInfo>({
    {RowKind::Samples, "samples", RowKind::Samples, EvidenceDetail::SamplesOnly, TickRole::Sample},
    {RowKind::TraceStarts, "trace-starts", RowKind::TraceEnds, EvidenceDetail::Everything, TickRole::TraceStart},
    {RowKind::TraceEnds, "trace-ends", RowKind::TraceEnds, EvidenceDetail::WithoutTraceStarts, TickRole::TraceEnd},
    {RowKind::Ranges, "ranges", RowKind::Ranges, EvidenceDetail::WithoutTraceEnds, std::nullopt},
    {RowKind::Branches, "branches", RowKind::Branches, EvidenceDetail::WithoutTraceEnds, std::nullopt},
});

constexpr const RowKindInfo& info_of(RowKind kind) { return kRowKinds.at(static_cast<std::size_t>(kind) - 1); }
constexpr std::string_view name_of(RowKind kind) { return info_of(kind).name; }
constexpr bool is_included(RowKind kind, EvidenceDetail detail) { return detail >= info_of(kind).min_detail; }

// Both are absent for a kind that only a later version knows.
std::optional<RowKind> row_kind_named(std::string_view name);
std::optional<RowKind> row_kind_numbered(std::uint8_t number);

/// What the rows that are stored together have in common.
struct RowSet {
  ModuleIndex module{};
  ModuleIndex other_module{};  // where branches lead; otherwise `module` again
  RowKind kind = RowKind::Samples;

  friend auto operator<=>(const RowSet&, const RowSet&) = default;
};

/// A row of any kind, without what its RowSet holds. SQLite stores these fields as they are.
struct FlatRow {
  FileOffset first{};
  FileOffset second{};      // a branch's target or a range's end; for a tick, `first` again
  std::uint64_t extra = 0;  // a branch's mispredictions, or a tick's flags and role
  Tally tally;
};

/// Orders flat rows of one kind as RowAccumulator does, and sums those that have the same key.
class FlatRowOrder {
 public:
  static constexpr int kRoleBits = 2;  // the low bits of a tick's `extra`

  explicit FlatRowOrder(RowKind kind) : extra_is_key_(info_of(kind).tick_role.has_value()) {}

  bool operator()(const FlatRow& a, const FlatRow& b) const {
    if (a.first != b.first) return a.first < b.first;
    if (a.second != b.second) return a.second < b.second;
    return extra_is_key_ && std::rotr(a.extra, kRoleBits) < std::rotr(b.extra, kRoleBits);
  }

  [[nodiscard]] bool have_same_key(const FlatRow& a, const FlatRow& b) const {
    return a.first == b.first && a.second == b.second && (!extra_is_key_ || a.extra == b.extra);
  }

  void add_to(FlatRow& sum, const FlatRow& row) const {
    sum.tally += row.tally;
    if (!extra_is_key_) sum.extra = saturating_add(sum.extra, row.extra);
  }

 private:
  bool extra_is_key_;  // otherwise it is a count
};

void for_each_flat_row(const EvidenceGroup& group, const std::function<void(const RowSet&, const FlatRow&)>& visit);
/// Appends rows that are in FlatRowOrder. If the sets come in order too, `group` ends up as RowAccumulator orders it.
void append_flat_rows(EvidenceGroup& group, const RowSet& set, std::span<const FlatRow> rows);
void add_flat_row(RowAccumulator& sums, const RowSet& set, const FlatRow& row);

/// A flat row as ClickHouse stores it. The server sums by `first` and `second`, so those two hold the whole key.
struct ServerRow {
  FileOffset first{};
  std::uint64_t second = 0;  // for a tick, its flags
  std::uint64_t mispredictions = 0;
  Tally tally;
};

constexpr int kRegionBits = 18;
/// Of the rows that start past 4 GiB, as the kernel's and a JIT's do. Version 1 filed those by `region_of`.
constexpr std::uint16_t kFarRegion = UINT16_MAX;

/// ClickHouse's `evidence.region` of a row that starts at this offset. Regions let a function's report read few rows.
inline std::uint16_t region_of(FileOffset offset) {
  return static_cast<std::uint16_t>((raw(offset) & UINT32_MAX) >> kRegionBits);
}

ServerRow to_server_row(RowKind kind, const FlatRow& row);
FlatRow from_server_row(RowKind kind, const ServerRow& row);

}  // namespace cfgprof
