#pragma once

#include <map>
#include <tuple>

#include "store/packed_rows.h"

namespace cfgprof {

/// Sums rows of the table `evidence` into one group for each source. A month of a busy build is tens of millions of
/// rows, so the blobs are held until there are enough to share out among the CPUs.
class EvidenceSum {
 public:
  /// With a part, which must outlive it, the rows that start elsewhere are left out.
  explicit EvidenceSum(const CodePart* only = nullptr) : only_(only) {}

  Result<> add(const Source& source, ModuleIndex module, ModuleIndex other_module, const std::string& kind,
               ByteView packed);
  Result<std::vector<EvidenceGroup>> finish();

 private:
  struct Part {
    PackedRowSum sum;
    std::vector<Bytes> waiting;
    Result<> status;

    void add_waiting();
  };

  Result<> add_waiting();

  const CodePart* only_;
  std::map<std::tuple<Source, ModuleIndex, ModuleIndex, std::string>, Part> parts_;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace cfgprof
