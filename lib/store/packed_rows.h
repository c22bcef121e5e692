#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "model/evidence.h"
#include "model/row_accumulator.h"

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
Result<> unpack_rows(std::string_view kind, ModuleIndex module, ModuleIndex other_module, ByteView bytes,
                     RowAccumulator& into);
/// The sum of several `PackedRows::bytes` of one kind. It needs no table of rows, so it takes little memory.
Result<Bytes> merge_packed_rows(std::string_view kind, std::span<const Bytes> parts);

}  // namespace cfgprof
