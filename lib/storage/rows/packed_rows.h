#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/result.h"
#include "model/evidence/evidence_reader.h"
#include "model/evidence/row_accumulator.h"
#include "storage/rows/row_columns.h"

namespace cfgprof {

/// The rows of one kind that share their modules: one row of the table `evidence`.
struct PackedRows {
  std::string_view kind;
  ModuleIndex module{};
  ModuleIndex other_module{};
  Tally total;
  Bytes bytes;
};

std::vector<PackedRows> pack_rows(const EvidenceGroup& group);
/// The sum of several `PackedRows::bytes` of one kind. It needs no table of rows, so it takes little memory.
Result<Bytes> merge_packed_rows(std::string_view kind, std::span<const Bytes> parts);

/// Sums any number of `PackedRows::bytes` of one kind. They mostly hold the same rows, in the same order, so one pass
/// over the sums for each is several times faster than a table.
class PackedRowSum {
 public:
  /// With a part, which must outlive it, the rows that start elsewhere are left out.
  explicit PackedRowSum(std::string kind, const CodePart* part = nullptr) : kind_(std::move(kind)), part_(part) {}

  Result<> add(ByteView packed);
  void add(PackedRowSum other);
  /// Moves the sums out. Taken in the order of their modules, they leave `group` in that of RowAccumulator.
  void append_to(EvidenceGroup& group, ModuleIndex module, ModuleIndex other_module);
  void move_into(RowAccumulator& into, ModuleIndex module, ModuleIndex other_module);

 private:
  void take_in_new_rows();

  std::string kind_;
  const CodePart* part_;
  std::vector<FlatRow> sums_;  // in order
  std::vector<FlatRow> new_rows_;
};

}  // namespace cfgprof
