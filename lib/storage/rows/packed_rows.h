#pragma once

#include <span>
#include <vector>

#include "storage/rows/row_columns.h"

namespace cfgprof {

/// Consecutive rows of one set, packed into a blob: one row of SQLite's table `evidence`.
struct PackedRows {
  RowSet set;
  Tally total;
  FileOffset first{UINT64_MAX};  // the least and the greatest offset at which they start
  FileOffset last{};
  Bytes bytes;
};

/// The most rows in a new blob. To read a function's rows, a whole blob of each window and kind is unpacked.
constexpr std::size_t kMaxRowsPerBlob = 4096;

std::vector<PackedRows> pack_rows(const EvidenceGroup& group);
/// Sums blobs of one kind into new ones. It streams through them, so it takes little memory.
Result<std::vector<PackedRows>> merge_packed_rows(RowKind kind, std::span<const Bytes> blobs);

/// Sums any number of blobs of one set. They mostly hold the same rows in the same order, so one pass over the sorted
/// sums for each blob is several times faster than a hash table.
class PackedRowSum {
 public:
  /// If `part` is given, rows that start outside it are left out. It must outlive this object.
  explicit PackedRowSum(const RowSet& set, const CodePart* part = nullptr) : set_(set), part_(part) {}

  Result<> add(ByteView packed);
  void add(PackedRowSum other);
  /// Moves the sums into `group`, as `append_flat_rows` does.
  void append_to(EvidenceGroup& group);

 private:
  void merge_new_rows();

  RowSet set_;
  const CodePart* part_;
  std::vector<FlatRow> sums_;      // in FlatRowOrder
  std::vector<FlatRow> new_rows_;  // rows whose keys were not yet in `sums_`
};

}  // namespace cfgprof
