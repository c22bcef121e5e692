#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/code/segment.h"
#include "model/evidence/evidence.h"
#include "model/profile/profile.h"

namespace cfgprof {

constexpr bool gives_traces(const Source& source) {
  return source.kind == SourceKind::Hardware || source.kind == SourceKind::Lookahead;
}

/// The samples at one instruction that have the same flags and the same source.
struct Tick {
  ElfAddress at{};
  std::optional<std::uint16_t> flags;
  std::uint64_t count = 0;
  double nanoseconds = 0;
  bool is_traced = false;    // whether its source records traces too
  std::uint64_t traces = 0;  // how many of the samples had one
};

/// A taken branch that traces recorded. The tally's weight is in executions.
struct TakenBranch {
  ElfAddress at{};
  std::optional<ElfAddress> to;  // absent if it is in another module
  Tally tally;
  std::uint64_t with_prediction = 0;  // how often it was seen by a source that reports mispredictions
  std::uint64_t mispredictions = 0;
  CodeLocation target;        // as the evidence gives it
  bool is_simulated = false;  // the mispredictions; see BranchRow
};

/// Instructions that ran in sequence, with no taken branch between them. The tally's weight is in executions.
struct StraightRun {
  ElfAddress at{};
  ElfAddress last{};
  Tally tally;
};

/// An instruction at which look-ahead traces ended, in a way that their weights do not allow for.
struct TraceEnding {
  ElfAddress at{};
  double executions = 0;
  bool is_of_first_weighting = false;  // which allowed for no end at all, and stored every one
};

/// One module's evidence, sorted by ELF address. Whatever the source, ticks are in nanoseconds and traces in
/// executions.
class ModuleEvidence {
 public:
  /// Copies what it needs. `evidence` has one group for each source. Module-wide figures come from `exposures`, so
  /// `evidence` need only cover the functions of interest.
  ModuleEvidence(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments,
                 std::span<const Exposure> exposures);

  /// The rows that start in the range, sorted by address.
  [[nodiscard]] std::span<const Tick> ticks_in(ElfRange range) const;
  [[nodiscard]] std::span<const TakenBranch> branches_in(ElfRange range) const;
  [[nodiscard]] std::span<const StraightRun> runs_in(ElfRange range) const;
  /// Only for look-ahead, since only its traces end at places that depend on the code.
  [[nodiscard]] std::span<const TraceEnding> endings_in(ElfRange range) const;
  [[nodiscard]] std::span<const TakenBranch> branches() const { return branches_; }
  [[nodiscard]] std::span<const StraightRun> runs() const { return runs_; }
  /// Those of ticks and runs: sorted, without duplicates.
  [[nodiscard]] std::vector<ElfAddress> addresses() const;

  /// The source of traces that sampled the most time.
  [[nodiscard]] const Source& tracing_source() const { return tracing_source_; }
  /// The share of the module's time that was sampled by sources of traces.
  [[nodiscard]] double traced_share() const { return traced_share_; }
  /// The mean nanoseconds that a tick stands for, in the evidence that was given.
  [[nodiscard]] double mean_period() const { return mean_period_; }
  /// The unit of the sampling period, if all sources have the same one.
  [[nodiscard]] std::optional<PeriodUnit> common_unit() const { return common_unit_; }
  /// Absolute if that unit is an event that can be counted in the code itself: instructions or branches.
  [[nodiscard]] CountKind count_kind() const;

 private:
  void add_group(const EvidenceGroup& group, ModuleIndex module, std::span<const LoadSegment> segments);

  std::vector<Tick> ticks_;
  std::vector<TakenBranch> branches_;
  std::vector<StraightRun> runs_;
  std::vector<TraceEnding> endings_;
  Source tracing_source_;
  double traced_share_ = 0;
  double mean_period_ = 0;
  std::optional<PeriodUnit> common_unit_;
};

}  // namespace cfgprof
