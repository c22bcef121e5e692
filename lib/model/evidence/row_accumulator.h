#pragma once

#include <span>

#include "model/evidence/evidence.h"
#include "model/evidence/row_table.h"
#include "model/evidence/stack_accumulator.h"

namespace cfgprof {

// One occurrence of a branch, or of a range, in a trace. These structs are flat, since copying a whole CodeLocation
// just after its fields were written stalls the processor.
struct SeenBranch {
  ModuleIndex from_module{};
  ModuleIndex to_module{};
  FileOffset from{};
  FileOffset to{};
  std::uint8_t mispredictions = 0;
};

struct SeenRange {
  ModuleIndex module{};
  FileOffset start{};
  FileOffset end{};
};

/// Builds an `EvidenceGroup` by summing the rows that have the same key.
class RowAccumulator {
 public:
  void add(const BranchRow& row);
  void add(const RangeRow& row);
  void add(const TickRow& row);

  /// Begins a trace. However often `count_*` then names a row, the row's `traces` grows by one.
  void begin_trace();
  void count_branch(CodeLocation from, CodeLocation to, double weight, std::uint8_t mispredictions);
  void count_range(ModuleIndex module, FileOffset start, FileOffset end, double weight);
  /// Counts each element with `weight`. This is faster than counting them one at a time.
  void count_branches(std::span<const SeenBranch> branches, double weight);
  void count_ranges(std::span<const SeenRange> ranges, double weight);

  [[nodiscard]] StackAccumulator& stacks() { return stacks_; }

  [[nodiscard]] std::size_t row_count() const;
  /// Moves the sums out, ordered by key.
  EvidenceGroup take(Source source, Labels labels);

 private:
  RowTable branches_;
  RowTable ranges_;
  RowTable ticks_;
  StackAccumulator stacks_;
};

}  // namespace cfgprof
