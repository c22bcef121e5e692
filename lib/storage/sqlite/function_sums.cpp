#include "storage/sqlite/function_sums.h"

#include "base/bytes/compression.h"
#include "model/code/function_ranges.h"
#include "model/code/named_function.h"
#include "storage/rows/row_columns.h"

namespace cfgprof {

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

std::optional<Bytes> FunctionSummer::summed(ByteView packed) const {
  Result<RowUnpacker> in = RowUnpacker::open(packed);
  if (!in || (ranges_.empty() && !is_kernel_)) return std::nullopt;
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
  if (!in->status() || 2 * sums.size() > count) return std::nullopt;
  RowPacker out;
  for (const FlatRow& sum : sums) out.add(sum);
  return out.finish();
}

}  // namespace cfgprof
