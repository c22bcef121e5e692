#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/code/segment.h"
#include "model/evidence/evidence_reader.h"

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
  bool is_traced = false;  // its source gives branches too
};

/// In both of these, the tally's weight is in executions.
struct TakenBranch {
  ElfAddress at{};
  std::optional<ElfAddress> to;  // absent if it is in another module
  Tally tally;
  std::uint64_t judged = 0;  // the times that it was seen by a source that reports mispredictions
  std::uint64_t mispredictions = 0;
  CodeLocation target;  // as the evidence gives it
};

struct StraightRun {
  ElfAddress at{};
  ElfAddress last{};
  Tally tally;
};

/// The last instruction of some traces.
struct TraceEnding {
  ElfAddress at{};
  double executions = 0;
};

/// One module's evidence, by ELF address and in one unit whatever its source.
class ModuleEvidence {
 public:
  /// What holds for the whole module comes from `exposures`, so `evidence` may be that of a few functions only.
  ModuleEvidence(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments,
                 std::span<const Exposure> exposures);

  /// Those that start in the range, by address.
  [[nodiscard]] std::span<const Tick> ticks_in(ElfRange range) const;
  [[nodiscard]] std::span<const TakenBranch> branches_in(ElfRange range) const;
  [[nodiscard]] std::span<const StraightRun> runs_in(ElfRange range) const;
  /// Of look-ahead alone: where the code itself can cut a trace short.
  [[nodiscard]] std::span<const TraceEnding> endings_in(ElfRange range) const;
  [[nodiscard]] std::span<const TakenBranch> branches() const { return branches_; }
  [[nodiscard]] std::vector<ElfAddress> addresses() const;

  /// Of the sources of traces, the one that stands for most time.
  [[nodiscard]] const Source& tracing_source() const { return tracing_source_; }
  /// The share of the module's time that traces stand for.
  [[nodiscard]] double traced_share() const { return traced_share_; }
  /// What all its sources count, if that is the same.
  [[nodiscard]] std::optional<PeriodUnit> common_unit() const { return common_unit_; }

 private:
  std::vector<Tick> ticks_;
  std::vector<TakenBranch> branches_;
  std::vector<StraightRun> runs_;
  std::vector<TraceEnding> endings_;
  Source tracing_source_;
  double traced_share_ = 0;
  std::optional<PeriodUnit> common_unit_;
};

}  // namespace cfgprof
