#include "storage/rows/packed_rows.h"

#include <algorithm>
#include <map>

namespace cfgprof {
namespace {

/// Like std::lower_bound, but quick when the answer lies just after `sum`.
[[gnu::always_inline]] inline FlatRow* seek(FlatRow* sum, const FlatRow* end, const FlatRow& row, FlatRowOrder order) {
  constexpr std::ptrdiff_t kPrefetchRows = 32;
  if (end - sum > kPrefetchRows) {
    __builtin_prefetch(sum + kPrefetchRows);
    // How many sums are skipped is small and unpredictable, so counting them is faster than branching on each.
    const auto is_before = [&](int i) { return sum[i].first < row.first ? 1 : 0; };
    sum += is_before(0) + is_before(1) + is_before(2) + is_before(3);
  }
  // A galloping search, so that a small blob does not cost a scan of all the sums.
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

/// An iterator over the rows of one blob.
struct RowCursor {
  RowUnpacker in;
  std::span<const FlatRow> rows;

  [[nodiscard]] const FlatRow& row() const { return rows.front(); }
  bool advance() {
    rows = rows.size() > 1 ? rows.subspan(1) : in.next();
    return !rows.empty();
  }
};

/// Packs the rows of one set into as many blobs as they need.
class BlobWriter {
 public:
  void add(const FlatRow& row) {
    packer_.add(row);
    open_.total += row.tally;
    open_.first = std::min(open_.first, row.first);
    open_.last = std::max(open_.last, row.first);
    if (++rows_ == kMaxRowsPerBlob) close();
  }

  std::vector<PackedRows> finish(const RowSet& set) {
    if (rows_ > 0) close();
    for (PackedRows& blob : blobs_) blob.set = set;
    return std::move(blobs_);
  }

 private:
  void close() {
    open_.bytes = packer_.finish();
    blobs_.push_back(std::exchange(open_, {}));
    rows_ = 0;
  }

  RowPacker packer_;
  PackedRows open_;
  std::size_t rows_ = 0;
  std::vector<PackedRows> blobs_;
};

}  // namespace

Result<std::vector<PackedRows>> merge_packed_rows(RowKind kind, std::span<const Bytes> blobs) {
  const FlatRowOrder order(kind);
  std::vector<RowCursor> cursors;
  cursors.reserve(blobs.size());
  std::vector<RowCursor*> heap;
  for (const Bytes& blob : blobs) {
    ASSIGN_OR_RETURN(RowUnpacker in, RowUnpacker::open(blob));
    RowCursor& cursor = cursors.emplace_back(std::move(in));
    if (cursor.advance()) heap.push_back(&cursor);
    RETURN_IF_ERROR(cursor.in.status());
  }

  // If a blob is out of order, the result repeats some keys. That costs space, but changes no total.
  const auto later = [&](const RowCursor* a, const RowCursor* b) { return order(b->row(), a->row()); };
  std::ranges::make_heap(heap, later);
  BlobWriter out;
  std::optional<FlatRow> sum;
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    RowCursor& cursor = *heap.back();
    if (sum && order.have_same_key(*sum, cursor.row())) {
      order.add_to(*sum, cursor.row());
    } else {
      if (sum) out.add(*sum);
      sum = cursor.row();
    }
    if (cursor.advance()) {
      std::ranges::push_heap(heap, later);
    } else {
      RETURN_IF_ERROR(cursor.in.status());
      heap.pop_back();
    }
  }
  if (sum) out.add(*sum);
  return out.finish({.kind = kind});
}

std::vector<PackedRows> pack_rows(const EvidenceGroup& group) {
  std::map<RowSet, BlobWriter> writers;
  for_each_flat_row(group, [&](const RowSet& set, const FlatRow& row) {
    writers[{set.module, set.other_module, info_of(set.kind).blob_kind}].add(row);
  });
  std::vector<PackedRows> packed;
  for (auto& [set, writer] : writers) std::ranges::move(writer.finish(set), std::back_inserter(packed));
  return packed;
}

Result<> PackedRowSum::add(ByteView packed) {
  const FlatRowOrder order(set_.kind);
  ASSIGN_OR_RETURN(RowUnpacker in, RowUnpacker::open(packed));
  FlatRow* sum = sums_.data();
  FlatRow* const end = sum + sums_.size();
  for (std::span<const FlatRow> rows = in.next(); !rows.empty(); rows = in.next()) {
    if (part_ != nullptr && !may_start_in(rows, *part_)) continue;
    for (const FlatRow& row : rows) {
      if (part_ != nullptr && !part_->holds(row.first)) continue;
      sum = seek(sum, end, row, order);
      if (sum != end && order.have_same_key(*sum, row)) {
        order.add_to(*sum++, row);
      } else {
        new_rows_.push_back(row);
      }
    }
  }
  if (new_rows_.size() > sums_.size() / 8) merge_new_rows();
  return in.status();
}

void PackedRowSum::add(PackedRowSum other) {
  if (!new_rows_.empty()) merge_new_rows();
  other.merge_new_rows();
  new_rows_ = std::move(other.sums_);
  merge_new_rows();
}

void PackedRowSum::merge_new_rows() {
  const FlatRowOrder order(set_.kind);
  if (!std::ranges::is_sorted(new_rows_, order)) std::ranges::sort(new_rows_, order);
  if (sums_.empty()) sums_.swap(new_rows_);
  // Merging from the back needs no temporary vector.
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
    if (kept > 0 && order.have_same_key(sums_[kept - 1], row)) {
      order.add_to(sums_[kept - 1], row);
    } else {
      sums_[kept++] = row;
    }
  }
  sums_.resize(kept);
}

void PackedRowSum::append_to(EvidenceGroup& group) {
  if (!new_rows_.empty()) merge_new_rows();
  new_rows_ = std::vector<FlatRow>();  // frees its memory before `group` grows
  append_flat_rows(group, set_, std::exchange(sums_, {}));
}

}  // namespace cfgprof
