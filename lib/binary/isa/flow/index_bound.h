#pragma once

#include <cstdint>
#include <optional>

#include "binary/isa/flow/value_tracer.h"

namespace cfgprof {

struct IndexBound {
  std::uint64_t count = 0;  // the index is below this
  /// Whether the code compares the index with the bound, so that the table has exactly that length. A mask or a narrow
  /// type may allow more values than the table has entries.
  bool checked = false;
};

/// The bound that holds on every known path to the use of the index, if a short backward search finds one.
std::optional<IndexBound> bound_of(const InstructionGraph& graph, const TableIndex& index);

/// The value of the switch that gives the index 0: compilers subtract the lowest case first. Absent unless a short
/// backward search finds where the index comes from, and every path agrees. It is within ±2^30.
std::optional<std::int32_t> value_of_first_entry(const CodeConventions& conventions, const InstructionGraph& graph,
                                                 const TableIndex& index, std::uint64_t entries);

}  // namespace cfgprof
