#pragma once

#include <map>
#include <utility>

#include "storage/rows/packed_rows.h"

namespace cfgprof {

/// Sums blobs of SQLite's table `evidence` into one group for each source, in parallel. A month of a busy build is tens
/// of millions of rows, so blobs are buffered until there are enough to share among the CPUs.
class EvidenceSum {
 public:
  /// If `only` is given, rows that start outside it are left out. It must outlive this object.
  explicit EvidenceSum(const CodePart* only) : only_(only) {}

  Result<> add(const Source& source, const RowSet& set, ByteView packed);
  Result<std::vector<EvidenceGroup>> finish();

 private:
  /// One thread's share of the blobs of a set.
  struct Lane {
    PackedRowSum sum;
    std::vector<Bytes> waiting;
    Result<> status;

    void add_waiting();
  };

  struct SetSum {
    std::vector<Lane> lanes;
    std::size_t bytes = 0;
  };

  Result<> add_waiting();

  const CodePart* only_;
  std::map<std::pair<Source, RowSet>, SetSum> sums_;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace cfgprof
