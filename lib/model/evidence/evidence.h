#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/code/module.h"
#include "model/code/named_function.h"
#include "model/evidence/location.h"
#include "model/evidence/source.h"
#include "model/evidence/stack_tree.h"
#include "model/profile/frequency.h"

namespace cfgprof {

/// The numbers that every row carries. All of them add up across windows and hosts.
struct Tally {
  std::uint64_t count = 0;   // times seen
  std::uint64_t traces = 0;  // distinct samples in which it was seen; for a look-ahead tick, those that had a trace
  /// In the source's unit. A tick adds its period. A branch or range adds period / trace length. For a hardware trace,
  /// the length is its number of taken branches. For a look-ahead trace, it is the nanoseconds that the trace is
  /// expected to take, which makes the weight a number of executions.
  double weight = 0;

  Tally& operator+=(const Tally& other) {
    count = saturating_add(count, other.count);
    traces = saturating_add(traces, other.traces);
    weight += other.weight;
    return *this;
  }
  friend bool operator==(const Tally&, const Tally&) = default;
};

/// A taken branch, call or return.
struct BranchRow {
  CodeLocation from;
  CodeLocation to;
  Tally tally;
  /// From hardware, the times that it was taken unexpectedly. From look-ahead, its jump's simulated misses either way.
  std::uint64_t mispredictions = 0;

  friend bool operator==(const BranchRow&, const BranchRow&) = default;
};

/// A run of code with no taken branch, from `start` to the instruction at `end`, whose own outcome is not part of the
/// range.
struct RangeRow {
  ModuleIndex module{};
  FileOffset start{};
  FileOffset end{};
  Tally tally;

  friend bool operator==(const RangeRow&, const RangeRow&) = default;
};

enum class TickRole : std::uint8_t {
  Sample,      // where the thread was interrupted
  TraceStart,  // the first instruction of a trace, in the first weighting; with no weight, a program that ran
  TraceEnd,    // the last; since the second weighting, only of a trace that ended early
};

/// An instruction at which a sample or a trace was seen. Every sample gives one `Sample` tick, and only these say where
/// time went. A trace adds a tick for each of its ends, with the same weight as its branches.
struct TickRow {
  CodeLocation at;
  TickRole role = TickRole::Sample;
  std::optional<std::uint16_t> flags;  // the raw condition flags, other bits cleared
  Tally tally;

  friend bool operator==(const TickRow&, const TickRow&) = default;
};

/// Those of docs/reference/production/labels.md, which the collector sets, and the user's own.
using Labels = std::map<std::string, std::string>;

/// The rows that share a source and labels. Within each list, no two rows have the same key.
struct EvidenceGroup {
  Source source;
  Labels labels;
  std::vector<BranchRow> branches;
  std::vector<RangeRow> ranges;
  std::vector<TickRow> ticks;
  StackTree stacks;  // its weights add up to those of the `Sample` ticks, unless it is empty

  [[nodiscard]] std::size_t row_count() const {
    return branches.size() + ranges.size() + ticks.size() + stacks.frames.size();
  }
  friend bool operator==(const EvidenceGroup&, const EvidenceGroup&) = default;
};

/// All that sampling observed, keyed by module and file offset.
struct Evidence {
  std::vector<Module> modules;
  std::vector<EvidenceGroup> groups;
  /// In a batch: every function of the kernel or of a JIT that its rows refer to.
  std::map<ModuleIndex, std::vector<NamedFunction>> functions;

  friend bool operator==(const Evidence&, const Evidence&) = default;
};

}  // namespace cfgprof
