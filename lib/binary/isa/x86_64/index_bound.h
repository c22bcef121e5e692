#pragma once

#include <cstdint>
#include <optional>

#include "binary/isa/x86_64/value_tracer.h"

namespace cfgprof {

struct IndexBound {
  std::uint64_t count = 0;  // the index is below this
  /// The code compares the index with it, so the table is that long. A mask or a narrow type may allow more values than
  /// the table has.
  bool checked = false;
};

/// The bound that holds on every known way to the index's use, if there is one close by.
std::optional<IndexBound> bound_of(const InstructionGraph& graph, const TableIndex& index);

}  // namespace cfgprof
