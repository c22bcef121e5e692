#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/code/function_key.h"
#include "model/evidence/measure.h"
#include "model/profile/time_change.h"

namespace cfgprof {

enum class FlameKind : std::uint8_t {
  Code,
  Kernel,
  Jit,
  Marker,  // no function: the root, `[truncated]`, `[folded]` or `[unsampled]`
};

struct FlameFunction {
  std::string name;
  std::string binary{};  // its display name; empty for a marker
  FlameKind kind = FlameKind::Marker;
  bool is_inlined = false;
  std::optional<FunctionKey> graph{};  // its own, or that of the function that it was inlined into
  std::string note{};                  // a sentence on why it has no graph, or on what a marker means
  std::string family{};                // for JIT code, the name that all compilations of its function share
};

/// How a frame differs between the sides of a diff.
struct FrameChange {
  TimeChange total;
  double self_before = 0;
  double self_after = 0;
  std::uint64_t samples_before = 0;  // the frame's other samples are of the `after` side
};

/// A function, as reached by one path of calls. Its amounts are in seconds, or in occurrences of the measure's event.
struct FlameFrame {
  std::uint32_t parent = 0;  // an earlier frame, except for the root
  std::uint32_t depth = 0;
  std::uint32_t function = 0;  // in FlameGraph::functions
  std::uint64_t samples = 0;   // with its callees'
  double self = 0;
  double total = 0;
  std::optional<FrameChange> change{};  // only in a diff
};

/// Depth first, with the widest of siblings first. The first frame is the only root.
using FlameFrames = std::vector<FlameFrame>;

/// What a flame graph shows: all stacks, one function's callers and callees, or the change between two profiles.
struct FlameGraph {
  std::vector<FlameFunction> functions;  // the first stands for all stacks
  /// In a diff, their amounts are the mean of both sides at the load of `after`, so that no width looks like a change.
  FlameFrames frames;
  /// Empty unless the root of `frames` is a function. It has the same root, but a frame's children are its callers.
  FlameFrames callers{};
  double whole = 0;  // what shares are of
  std::optional<TimeRange> window{};
  Measure measure{};

  [[nodiscard]] bool is_diff() const { return frames.front().change.has_value(); }
  [[nodiscard]] const FlameFunction& function_of(const FlameFrame& frame) const { return functions[frame.function]; }
};

}  // namespace cfgprof
