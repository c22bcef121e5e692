#include "storage/sqlite/function_sums.h"

#include "base/bytes/compression.h"
#include "model/code/function_ranges.h"
#include "model/code/named_function.h"
#include "storage/rows/packed_rows.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

/// Stores nothing if a blob is damaged, so that readers meet the blob itself and report it.
Result<> sum_module(Connection& database, std::int64_t window, std::int64_t module) {
  ASSIGN_OR_RETURN(const FunctionSummer summer, FunctionSummer::of_module(database, module));
  std::map<std::int64_t, std::vector<Bytes>> blobs;  // by the first series of their source
  bool is_damaged = false;
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT min(series) OVER (PARTITION BY {}), by_function, iif(by_function IS NULL, packed, NULL) "
                  "FROM evidence JOIN series ON series = id WHERE (time_window, module, kind) = (?, ?, 'samples')",
                  kSourceColumns),
      {window, module}, [&](const SqlRow& row) {
        std::optional<Bytes> sums = row.is_null(1) ? summer.summed(row.blob(2)) : row.copy_of_blob(1);
        if (sums) blobs[row.integer(0)].push_back(std::move(*sums));
        is_damaged = is_damaged || !sums;
      }));
  std::map<std::int64_t, std::vector<PackedRows>> merged;
  for (const auto& [series, of_source] : blobs) {
    Result<std::vector<PackedRows>> sums = merge_packed_rows(RowKind::Ranges, of_source);
    if (is_damaged || !sums) return {};
    merged[series] = std::move(*sums);
  }
  for (const auto& [series, all] : merged) {
    for (const PackedRows& rows : all) {
      RETURN_IF_ERROR(
          database.run("INSERT INTO window_sums VALUES (?, ?, ?, ?)", {window, series, module, ByteView(rows.bytes)}));
    }
  }
  return {};
}

}  // namespace

Result<bool> holds_function_ranges(Connection& database, const Module& module) {
  ASSIGN_OR_RETURN(const auto found,
                   database.find_integer("SELECT 1 FROM function_ranges JOIN modules ON module = id WHERE identity = ?",
                                         {module.identity}));
  return found.has_value();
}

Result<> add_function_ranges(Connection& database, const Module& module, ByteView written) {
  FunctionRangeWriter sorted;
  for (const FileRange range : read_function_ranges(written)) sorted.add(range);
  const Bytes packed = compress(sorted.take());
  return database.run("INSERT OR IGNORE INTO function_ranges SELECT id, ? FROM modules WHERE identity = ?",
                      {ByteView(packed), module.identity});
}

Result<FunctionSummer> FunctionSummer::of_module(Connection& database, std::int64_t module) {
  constexpr std::size_t kMaxRangeBytes = 20 * FunctionRangeWriter::kMaxRanges;
  FunctionSummer summer;
  summer.module_ = module;
  RETURN_IF_ERROR(database.each_row(
      "SELECT kind = 'kernel', packed FROM modules LEFT JOIN function_ranges ON module = id WHERE id = ?", {module},
      [&](const SqlRow& row) {
        summer.is_kernel_ = row.integer(0) != 0;
        if (!row.is_null(1))
          summer.ranges_ = read_function_ranges(decompress(row.blob(1), kMaxRangeBytes).value_or(Bytes()));
      }));
  return summer;
}

FileRange FunctionSummer::range_holding(FileOffset offset) const {
  if (is_kernel_ && slot_holding(offset) != FileOffset{})
    return {slot_holding(offset), slot_holding(offset) + kFunctionSlotBytes};
  const auto range = std::ranges::upper_bound(ranges_, offset, {}, &FileRange::end);
  return range != ranges_.end() && range->contains(offset) ? *range : FileRange{offset, offset + 1};
}

std::optional<Bytes> FunctionSummer::summed_if_smaller(ByteView packed) const {
  return ranges_.empty() && !is_kernel_ ? std::nullopt : summed(packed, 2);
}

std::optional<Bytes> FunctionSummer::summed(ByteView packed) const { return summed(packed, 1); }

std::optional<Bytes> FunctionSummer::summed(ByteView packed, std::size_t min_rows_per_sum) const {
  Result<RowUnpacker> in = RowUnpacker::open(packed);
  if (!in) return std::nullopt;
  std::vector<FlatRow> sums;
  std::size_t count = 0;
  for (std::span<const FlatRow> rows = in->next(); !rows.empty(); rows = in->next()) {
    count += rows.size();
    for (const FlatRow& row : rows) {
      if (sums.empty() || row.first < sums.back().first || row.first > sums.back().second) {
        const FileRange range = range_holding(row.first);
        sums.push_back({range.start, range.start + (range.size() - 1)});
      }
      sums.back().tally += row.tally;
    }
  }
  if (!in->status() || min_rows_per_sum * sums.size() > count) return std::nullopt;
  RowPacker out;
  for (const FlatRow& sum : sums) out.add(sum);
  return out.finish();
}

Result<> sum_window(Connection& database, std::int64_t window) {
  constexpr std::int64_t kMinSeries = 4;  // with fewer, the sums save less than they cost
  constexpr std::size_t kMaxModules = 32;
  constexpr std::int64_t kMaxBytes = std::int64_t{2} << 20;
  std::vector<std::int64_t> modules;
  std::int64_t bytes = 0;
  RETURN_IF_ERROR(
      database.each_row("SELECT module, sum(coalesce(length(by_function), length(packed))) AS bytes FROM evidence "
                        "WHERE time_window = ?1 AND kind = 'samples' "
                        "AND module NOT IN (SELECT module FROM window_sums WHERE time_window = ?1) "
                        "GROUP BY module HAVING count(DISTINCT series) >= ?2 ORDER BY bytes DESC",
                        {window, kMinSeries}, [&](const SqlRow& row) {
                          if (modules.size() == kMaxModules || bytes + row.integer(1) > kMaxBytes) return;
                          modules.push_back(row.integer(0));
                          bytes += row.integer(1);
                        }));
  for (const std::int64_t module : modules) RETURN_IF_ERROR(sum_module(database, window, module));
  return {};
}

}  // namespace cfgprof
