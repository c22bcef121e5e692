#include "storage/rows/packed_rows.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

namespace cfgprof {
namespace {

constexpr std::string_view kSamples = "samples";
constexpr std::string_view kTraceEnds = "trace-ends";
constexpr std::string_view kRanges = "ranges";
constexpr std::string_view kBranches = "branches";

struct Packer {
  RowPacker out;
  Tally total;

  void add(const FlatRow& row) {
    out.add(row);
    total += row.tally;
  }
};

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

  [[nodiscard]] bool are_alike(const FlatRow& a, const FlatRow& b) const {
    return a.first == b.first && a.second == b.second && (are_branches || a.extra == b.extra);
  }

  void join(FlatRow& sum, const FlatRow& like) const {
    sum.tally += like.tally;
    if (are_branches) sum.extra = saturating_add(sum.extra, like.extra);
  }
};

/// The first sum from `sum` on that is not before `row`.
[[gnu::always_inline]] inline FlatRow* seek(FlatRow* sum, const FlatRow* end, const FlatRow& row, RowOrder order) {
  constexpr std::ptrdiff_t kAhead = 32;
  if (end - sum > kAhead) {
    __builtin_prefetch(sum + kAhead);
    // A few are passed over at random, so counting them is faster than branching on each.
    const auto is_before = [&](int i) { return sum[i].first < row.first ? 1 : 0; };
    sum += is_before(0) + is_before(1) + is_before(2) + is_before(3);
  }
  // Strides grow, so that a few rows are not slowed by many sums.
  for (std::ptrdiff_t stride = 1; sum != end && order(*sum, row);) {
    const bool is_far = stride < end - sum && order(sum[stride], row);
    sum += is_far ? stride + 1 : 1;
    stride = is_far ? 2 * stride : 1;
  }
  return sum;
}

bool may_start_in(std::span<const FlatRow> rows, const CodePart& part) {
  const auto [lowest, highest] = std::ranges::minmax_element(rows, {}, &FlatRow::first);
  const auto range = std::ranges::upper_bound(part.ranges, lowest->first, {}, &FileRange::end);
  return range != part.ranges.end() && range->start <= highest->first;
}

template <typename Row, typename Convert>
void append(std::vector<Row>& rows, const std::vector<FlatRow>& sums, Convert convert) {
  if (sums.size() > rows.size()) rows.reserve(rows.size() + sums.size());
  std::ranges::transform(sums, std::back_inserter(rows), convert);
}

/// Goes through one blob's rows.
struct RowCursor {
  RowUnpacker in;
  std::span<const FlatRow> rows;

  [[nodiscard]] const FlatRow& row() const { return rows.front(); }
  bool advance() {
    rows = rows.size() > 1 ? rows.subspan(1) : in.next();
    return !rows.empty();
  }
};

}  // namespace

Result<Bytes> merge_packed_rows(std::string_view kind, std::span<const Bytes> parts) {
  const RowOrder order{kind == kBranches};
  std::vector<RowCursor> cursors;
  cursors.reserve(parts.size());
  std::vector<RowCursor*> heap;
  for (const Bytes& part : parts) {
    ASSIGN_OR_RETURN(RowUnpacker in, RowUnpacker::open(part));
    RowCursor& cursor = cursors.emplace_back(std::move(in));
    if (cursor.advance()) heap.push_back(&cursor);
    RETURN_IF_ERROR(cursor.in.status());
  }

  // Rows that are out of order are not joined with their like, which costs room but changes no sum.
  const auto later = [&](const RowCursor* a, const RowCursor* b) { return order(b->row(), a->row()); };
  std::ranges::make_heap(heap, later);
  RowPacker packer;
  while (!heap.empty()) {
    FlatRow sum = heap.front()->row();
    sum.tally = {};
    if (order.are_branches) sum.extra = 0;
    while (!heap.empty() && order.are_alike(sum, heap.front()->row())) {
      std::ranges::pop_heap(heap, later);
      RowCursor& cursor = *heap.back();
      order.join(sum, cursor.row());
      if (cursor.advance()) {
        std::ranges::push_heap(heap, later);
      } else {
        RETURN_IF_ERROR(cursor.in.status());
        heap.pop_back();
      }
    }
    packer.add(sum);
  }
  cursors.clear();
  return packer.finish();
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
  for (auto& [key, packer] : packers) {
    const auto& [module, other_module, kind] = key;
    packed.push_back({kind, module, other_module, packer.total, packer.out.finish()});
  }
  return packed;
}

Result<> PackedRowSum::add(ByteView packed) {
  if (kind_ != kBranches && kind_ != kRanges && kind_ != kSamples && kind_ != kTraceEnds)
    return fail("unknown kind of rows");
  const RowOrder order{kind_ == kBranches};
  ASSIGN_OR_RETURN(RowUnpacker in, RowUnpacker::open(packed));
  FlatRow* sum = sums_.data();
  FlatRow* const end = sum + sums_.size();
  for (std::span<const FlatRow> rows = in.next(); !rows.empty(); rows = in.next()) {
    if (part_ != nullptr && !may_start_in(rows, *part_)) continue;
    for (const FlatRow& row : rows) {
      if (part_ != nullptr && !part_->holds(row.first)) continue;
      sum = seek(sum, end, row, order);
      if (sum != end && order.are_alike(*sum, row)) {
        order.join(*sum++, row);
      } else {
        new_rows_.push_back(row);
      }
    }
  }
  if (new_rows_.size() > sums_.size() / 8) take_in_new_rows();
  return in.status();
}

void PackedRowSum::add(PackedRowSum other) {
  if (!new_rows_.empty()) take_in_new_rows();
  other.take_in_new_rows();
  new_rows_ = std::move(other.sums_);
  take_in_new_rows();
}

void PackedRowSum::take_in_new_rows() {
  const RowOrder order{kind_ == kBranches};
  if (!std::ranges::is_sorted(new_rows_, order)) std::ranges::sort(new_rows_, order);
  if (sums_.empty()) sums_.swap(new_rows_);
  // From the back, which needs no third list.
  std::size_t old = sums_.size();
  sums_.resize(old + new_rows_.size());
  for (std::size_t free = sums_.size(); !new_rows_.empty();) {
    if (old > 0 && order(new_rows_.back(), sums_[old - 1])) {
      sums_[--free] = sums_[--old];
    } else {
      sums_[--free] = new_rows_.back();
      new_rows_.pop_back();
    }
  }
  std::size_t kept = 0;
  for (const FlatRow& row : sums_) {
    if (kept > 0 && order.are_alike(sums_[kept - 1], row)) {
      order.join(sums_[kept - 1], row);
    } else {
      sums_[kept++] = row;
    }
  }
  sums_.resize(kept);
}

void PackedRowSum::append_to(EvidenceGroup& group, ModuleIndex module, ModuleIndex other_module) {
  if (!new_rows_.empty()) take_in_new_rows();
  new_rows_ = std::vector<FlatRow>();
  const std::vector<FlatRow> sums = std::exchange(sums_, {});
  if (kind_ == kBranches) {
    append(group.branches, sums, [&](const FlatRow& row) {
      return BranchRow{{module, row.first}, {other_module, row.second}, row.tally, row.extra};
    });
  } else if (kind_ == kRanges) {
    append(group.ranges, sums, [&](const FlatRow& row) { return RangeRow{module, row.first, row.second, row.tally}; });
  } else {
    const auto old_count = std::ssize(group.ticks);
    append(group.ticks, sums, [&](const FlatRow& row) { return tick_of(module, row); });
    std::ranges::inplace_merge(group.ticks, group.ticks.begin() + old_count, {},
                               [](const TickRow& tick) { return std::tie(tick.at, tick.role); });
  }
}

void PackedRowSum::move_into(RowAccumulator& into, ModuleIndex module, ModuleIndex other_module) {
  EvidenceGroup group;
  append_to(group, module, other_module);
  for (const BranchRow& row : group.branches) into.add(row);
  for (const RangeRow& row : group.ranges) into.add(row);
  for (const TickRow& row : group.ticks) into.add(row);
}

}  // namespace cfgprof
