#include "store/packed_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/compression.h"

namespace cfgprof {
namespace {

constexpr std::string_view kSamples = "samples";
constexpr std::string_view kTraceEnds = "trace-ends";
constexpr std::string_view kRanges = "ranges";
constexpr std::string_view kBranches = "branches";

constexpr std::size_t kMaxUnpackedBytes = std::size_t{1} << 30;

/// Every kind of row has this shape on disk.
struct FlatRow {
  FileOffset first{};
  FileOffset second{};      // a branch's target or a range's end; otherwise `first` again
  std::uint64_t extra = 0;  // mispredictions; or a tick's role, and above two bits its flags plus one
  Tally tally;
};

struct Packer {
  ByteWriter out;
  FileOffset previous{};
  Tally total;

  void add(const FlatRow& row) {
    out.signed_varint(static_cast<std::int64_t>(row.first - std::exchange(previous, row.first)));
    out.signed_varint(static_cast<std::int64_t>(row.second - row.first));
    out.varint(row.extra);
    out.varint(row.tally.count);
    out.varint(row.tally.traces);
    out.write(static_cast<float>(row.tally.weight));  // sampling noise is far above a float's rounding
    total += row.tally;
  }
};

FlatRow read_row(ByteReader& in, FileOffset previous) {
  FlatRow row;
  row.first = previous + in.signed_varint("offset");
  row.second = row.first + in.signed_varint("distance");
  row.extra = in.varint("extra");
  row.tally.count = in.varint("count");
  row.tally.traces = in.varint("traces");
  row.tally.weight = in.read<float>("weight");
  if (!std::isfinite(row.tally.weight) || row.tally.weight < 0) in.reject("a weight is not a positive number");
  return row;
}

std::uint64_t tick_extra(const TickRow& row) {
  return (row.flags ? *row.flags + 1U : 0U) << 2 | static_cast<unsigned>(row.role);
}

TickRow tick_of(ModuleIndex module, const FlatRow& row) {
  TickRow tick{.at = {module, row.first}, .role = static_cast<TickRole>(row.extra & 3), .tally = row.tally};
  if (row.extra >> 2 != 0) tick.flags = static_cast<std::uint16_t>((row.extra >> 2) - 1);
  return tick;
}

/// Goes through one blob's rows.
struct RowCursor {
  ByteReader in;
  bool extra_is_key;
  FlatRow row;
  /// In the order in which RowAccumulator gives rows.
  std::tuple<FileOffset, FileOffset, std::uint64_t> key;

  bool advance() {
    if (in.remaining() == 0) return false;
    row = read_row(in, row.first);
    key = {row.first, row.second, extra_is_key ? std::rotr(row.extra, 2) : 0};
    return true;
  }
};

}  // namespace

Result<Bytes> merge_packed_rows(std::string_view kind, std::span<const Bytes> parts) {
  const bool are_branches = kind == kBranches;
  std::vector<Bytes> plain(parts.size());
  std::vector<RowCursor> cursors;
  cursors.reserve(parts.size());
  std::vector<RowCursor*> heap;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    ASSIGN_OR_RETURN(plain[i], decompress(parts[i], kMaxUnpackedBytes));
    cursors.push_back({ByteReader(plain[i]), !are_branches});
    if (cursors.back().advance()) heap.push_back(&cursors.back());
  }

  // Rows that are out of order are not joined with their like, which costs room but changes no sum.
  const auto later = [](const RowCursor* a, const RowCursor* b) { return a->key > b->key; };
  std::ranges::make_heap(heap, later);
  Packer packer;
  while (!heap.empty()) {
    const auto key = heap.front()->key;
    FlatRow sum = heap.front()->row;
    sum.tally = {};
    if (are_branches) sum.extra = 0;
    while (!heap.empty() && heap.front()->key == key) {
      std::ranges::pop_heap(heap, later);
      RowCursor& cursor = *heap.back();
      sum.tally += cursor.row.tally;
      if (are_branches) sum.extra = saturating_add(sum.extra, cursor.row.extra);
      if (cursor.advance()) {
        std::ranges::push_heap(heap, later);
      } else {
        RETURN_IF_ERROR(cursor.in.status());
        heap.pop_back();
      }
    }
    packer.add(sum);
  }
  plain.clear();
  return compress(packer.out.view());
}

std::vector<PackedRows> pack_rows(const EvidenceGroup& group) {
  using Key = std::tuple<ModuleIndex, ModuleIndex, std::string_view>;
  std::map<Key, Packer> packers;
  for (const BranchRow& row : group.branches) {
    packers[{row.from.module, row.to.module, kBranches}].add(
        {row.from.offset, row.to.offset, row.mispredictions, row.tally});
  }
  for (const RangeRow& row : group.ranges) {
    packers[{row.module, row.module, kRanges}].add({row.start, row.end, 0, row.tally});
  }
  for (const TickRow& row : group.ticks) {
    packers[{row.at.module, row.at.module, row.role == TickRole::Sample ? kSamples : kTraceEnds}].add(
        {row.at.offset, row.at.offset, tick_extra(row), row.tally});
  }

  std::vector<PackedRows> packed;
  packed.reserve(packers.size());
  for (const auto& [key, packer] : packers) {
    const auto& [module, other_module, kind] = key;
    packed.push_back({kind, module, other_module, packer.total, compress(packer.out.view())});
  }
  return packed;
}

Result<> unpack_rows(std::string_view kind, ModuleIndex module, ModuleIndex other_module, ByteView bytes,
                     RowAccumulator& into) {
  const bool are_branches = kind == kBranches;
  const bool are_ranges = kind == kRanges;
  if (!are_branches && !are_ranges && kind != kSamples && kind != kTraceEnds) return fail("unknown kind of rows");
  ASSIGN_OR_RETURN(const Bytes plain, decompress(bytes, kMaxUnpackedBytes));
  ByteReader in(plain);
  FlatRow row;
  while (in.remaining() > 0) {
    row = read_row(in, row.first);
    if (are_branches) {
      into.add(BranchRow{{module, row.first}, {other_module, row.second}, row.tally, row.extra});
    } else if (are_ranges) {
      into.add(RangeRow{module, row.first, row.second, row.tally});
    } else {
      into.add(tick_of(module, row));
    }
  }
  return in.status();
}

}  // namespace cfgprof
