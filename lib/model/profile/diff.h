#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence/measure.h"
#include "model/profile/profile.h"
#include "model/profile/stacks/flame_graph.h"
#include "model/profile/time_change.h"

namespace cfgprof {

struct BlockChange {
  ElfAddress before_start{};
  TimeChange time;
};

struct EdgeChange {
  ElfAddress before_from{};
  double before_probability = 0;
  std::optional<Interval> before_interval;
  bool significant = false;
};

/// A function's CFG on the `after` side, and how it differs from the `before` side.
struct GraphChange {
  FunctionProfile after;                           // with its disassembly
  std::vector<std::optional<BlockChange>> blocks;  // for each of its blocks; absent if it has no match
  std::vector<std::optional<EdgeChange>> edges;    // likewise
  std::size_t unmatched_before = 0;                // numbers of blocks that have no match
  std::size_t unmatched_after = 0;
};

/// The binary and address at which one side of a diff sampled a function.
struct FunctionPlace {
  Module binary;
  std::optional<ElfAddress> address;  // absent for code that cannot be split into functions
  std::uint64_t samples = 0;
  std::string build_suffix;  // as "@ab12cd34", if the diff holds another build of the same name
  bool has_graph = false;
};

struct FunctionChange {
  std::string name;
  std::optional<FunctionPlace> before;  // at least one of the two is present
  std::optional<FunctionPlace> after;
  bool matched = true;  // both sides have its code, even if only one sampled it
  TimeChange time;
  std::optional<GraphChange> graph;  // if both sides sampled it enough

  [[nodiscard]] const FunctionPlace& place() const { return after ? *after : *before; }
};

/// A jump whose probabilities changed significantly, identified by the edge that shows the change best.
struct BranchChange {
  std::size_t function = 0;  // in Diff::functions; it has a graph
  std::size_t edge = 0;      // in that graph
};

/// Whether a side of a diff includes the time that its code spent in the kernel, or why not.
enum class KernelTime : std::uint8_t {
  Included,
  NotRecorded,  // by some or all of its runs
  NotSelected,  // the side is a binary whose kernel time cannot be separated from other binaries'
};

struct DiffSide {
  std::string name;  // as the user gave it
  std::uint64_t samples = 0;
  std::vector<SourceKind> sources;
  std::optional<TimeRange> window;
  std::optional<double> requests;
  bool time_is_estimated = false;  // from cycles or other events
  KernelTime kernel_time = KernelTime::Included;
  double in_kernel = 0;  // in a TimeChange's unit; for all the binaries in its runs, compared or not
};

/// The comparison of two profiles that `cfgprof diff` shows.
struct Diff {
  DiffSide before;
  DiffSide after;
  Measure measure;                 // of user mode alone, unless both sides include the kernel
  std::vector<std::string> notes;  // for the user: what was left out of a side by default, and how to include it
  TimeChange total;
  double baseline = 1;                    // the ratio that most functions share; 1 if requests were given
  std::vector<FunctionChange> functions;  // significant ones first, then by the size of their excess
  std::vector<BranchChange> branches;     // sorted by how many executions changed direction
  bool compares_branches = true;          // false if a side only infers them, and the other has another source
  std::vector<SkippedFunction> skipped;
  std::optional<FlameGraph> flame{};  // if it was asked for, and both sides have stacks
};

}  // namespace cfgprof
