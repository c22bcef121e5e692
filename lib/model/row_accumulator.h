#pragma once

#include <memory>

#include "model/evidence.h"

namespace cfgprof {

/// Sums rows that have the same key.
class RowAccumulator {
 public:
  RowAccumulator();
  RowAccumulator(RowAccumulator&& other) noexcept;
  RowAccumulator& operator=(RowAccumulator&& other) noexcept;
  RowAccumulator(const RowAccumulator&) = delete;
  RowAccumulator& operator=(const RowAccumulator&) = delete;
  ~RowAccumulator();

  void add(const BranchRow& row);
  void add(const RangeRow& row);
  void add(const TickRow& row);

  /// Begins a trace. However often `count_*` then names a row, the row's `traces` grows by one.
  void begin_trace();
  void count_branch(CodeLocation from, CodeLocation to, double weight, bool mispredicted);
  void count_range(ModuleIndex module, FileOffset start, FileOffset end, double weight);

  [[nodiscard]] std::size_t row_count() const;
  /// Moves the sums out, ordered by key.
  EvidenceGroup take(Source source, Labels labels);

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace cfgprof
