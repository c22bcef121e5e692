#pragma once

#include <map>
#include <tuple>

#include "storage/rows/packed_rows.h"

namespace cfgprof {

/// Sums rows of the table `evidence` into one group for each source. A month of a busy build is tens of millions of
/// rows, so the blobs are held until there are enough to share out among the CPUs.
class EvidenceSum {
 public:
  /// With a part, which must outlive it, the rows that start elsewhere are left out. Up to `lanes` threads share
  /// the rows of one kind, each with sums of its own.
  explicit EvidenceSum(const CodePart* only = nullptr, std::size_t lanes = 1) : only_(only), lanes_(lanes) {}

  Result<> add(const Source& source, ModuleIndex module, ModuleIndex other_module, const std::string& kind,
               ByteView packed);
  Result<std::vector<EvidenceGroup>> finish();

 private:
  struct Lane {
    PackedRowSum sum;
    std::vector<Bytes> waiting;
    Result<> status;

    void add_waiting();
  };

  struct Part {
    std::vector<Lane> lanes;
    std::size_t bytes = 0;
  };

  Result<> add_waiting();

  const CodePart* only_;
  std::size_t lanes_;
  std::map<std::tuple<Source, ModuleIndex, ModuleIndex, std::string>, Part> parts_;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace cfgprof
