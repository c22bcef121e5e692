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

[[gnu::always_inline]] inline FlatRow read_row(ByteReader& in, FileOffset previous) {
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

/// That in which RowAccumulator gives rows.
struct RowOrder {
  bool are_branches;  // their `extra` is a count, not a part of the key

  bool operator()(const FlatRow& a, const FlatRow& b) const {
    if (a.first != b.first) return a.first < b.first;
    if (a.second != b.second) return a.second < b.second;
    return !are_branches && std::rotr(a.extra, 2) < std::rotr(b.extra, 2);
  }

  void join(FlatRow& sum, const FlatRow& like) const {
    sum.tally += like.tally;
    if (are_branches) sum.extra = saturating_add(sum.extra, like.extra);
  }
};

/// Goes through one blob's rows.
struct RowCursor {
  ByteReader in;
  FlatRow row;

  bool advance() {
    if (in.remaining() == 0) return false;
    row = read_row(in, row.first);
    return true;
  }
};

}  // namespace

Result<Bytes> merge_packed_rows(std::string_view kind, std::span<const Bytes> parts) {
  const RowOrder order{kind == kBranches};
  std::vector<Bytes> plain(parts.size());
  std::vector<RowCursor> cursors;
  cursors.reserve(parts.size());
  std::vector<RowCursor*> heap;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    ASSIGN_OR_RETURN(plain[i], decompress(parts[i], kMaxUnpackedBytes));
    cursors.push_back({ByteReader(plain[i])});
    if (cursors.back().advance()) heap.push_back(&cursors.back());
  }

  // Rows that are out of order are not joined with their like, which costs room but changes no sum.
  const auto later = [&](const RowCursor* a, const RowCursor* b) { return order(b->row, a->row); };
  std::ranges::make_heap(heap, later);
  Packer packer;
  while (!heap.empty()) {
    FlatRow sum = heap.front()->row;
    sum.tally = {};
    if (order.are_branches) sum.extra = 0;
    while (!heap.empty() && !order(sum, heap.front()->row) && !order(heap.front()->row, sum)) {
      std::ranges::pop_heap(heap, later);
      RowCursor& cursor = *heap.back();
      order.join(sum, cursor.row);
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

Result<> PackedRowSum::add(ByteView packed) {
  if (kind_ != kBranches && kind_ != kRanges && kind_ != kSamples && kind_ != kTraceEnds)
    return fail("unknown kind of rows");
  const RowOrder order{kind_ == kBranches};
  ASSIGN_OR_RETURN(const Bytes plain, decompress(packed, kMaxUnpackedBytes));
  ByteReader in(plain);
  auto sum = sums_.begin();
  for (FileOffset previous{}; in.remaining() > 0;) {
    const FlatRow row = read_row(in, previous);
    previous = row.first;
    // Strides grow, so that a few rows are not slowed by many sums.
    for (std::ptrdiff_t stride = 1; sum != sums_.end() && order(*sum, row);) {
      const bool is_far = stride < sums_.end() - sum && order(sum[stride], row);
      sum += is_far ? stride + 1 : 1;
      stride = is_far ? 2 * stride : 1;
    }
    if (sum != sums_.end() && !order(row, *sum)) {
      order.join(*sum++, row);
    } else {
      new_rows_.push_back(row);
    }
  }
  if (new_rows_.size() > sums_.size() / 8) take_in_new_rows();
  return in.status();
}

void PackedRowSum::take_in_new_rows() {
  const RowOrder order{kind_ == kBranches};
  if (!std::ranges::is_sorted(new_rows_, order)) std::ranges::sort(new_rows_, order);
  const auto old_count = std::ssize(sums_);
  for (const FlatRow& row : new_rows_) {
    if (std::ssize(sums_) > old_count && !order(sums_.back(), row)) {
      order.join(sums_.back(), row);
    } else {
      sums_.push_back(row);
    }
  }
  new_rows_.clear();
  std::ranges::inplace_merge(sums_, sums_.begin() + old_count, order);
}

void PackedRowSum::move_into(RowAccumulator& into, ModuleIndex module, ModuleIndex other_module) {
  take_in_new_rows();
  const bool are_branches = kind_ == kBranches;
  const bool are_ranges = kind_ == kRanges;
  for (const FlatRow& row : std::exchange(sums_, {})) {
    if (are_branches) {
      into.add(BranchRow{{module, row.first}, {other_module, row.second}, row.tally, row.extra});
    } else if (are_ranges) {
      into.add(RangeRow{module, row.first, row.second, row.tally});
    } else {
      into.add(tick_of(module, row));
    }
  }
}

}  // namespace cfgprof
