#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/code/cfg.h"
#include "model/code/loop_forest.h"
#include "model/code/module.h"
#include "model/code/source_map.h"
#include "model/evidence/measure.h"
#include "model/evidence/source.h"
#include "model/profile/call_profile.h"
#include "model/profile/finding.h"
#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

/// Where an edge's probability comes from.
enum class Origin : std::uint8_t {
  Measured,
  Blended,   // few samples, combined with the static estimate
  Inferred,  // from the counts around it
  Static,
};

constexpr std::string_view name_of(Origin origin) {
  constexpr std::array<std::string_view, 4> kNames{"measured", "blended", "inferred", "static"};
  return kNames.at(static_cast<std::size_t>(origin));
}

struct BlockProfile {
  Frequency count;
  std::optional<CountInterval> count_interval;  // absent in a static estimate
  std::uint64_t samples = 0;                    // ticks that fell in it
  bool infrequent = false;
  std::optional<double> simulated_miss_rate{};  // the share of its jump's runs that look-ahead's predictor got wrong
};

struct EdgeProfile {
  Frequency count;
  std::optional<CountInterval> count_interval;
  double probability = 0;
  double static_probability = 0;
  std::optional<Interval> interval;
  std::uint64_t observed = 0;  // times the edge itself was seen
  Origin origin = Origin::Static;
  std::optional<double> misprediction_rate;  // where branch hardware reports it
};

/// A loop's measured iterations for each entry.
struct LoopTrips {
  LoopId loop{};
  double value = 0;
  Interval interval;
  bool is_lower_bound = false;  // `value` is the low end of its interval, which is too wide to give more
  std::uint64_t observed = 0;   // the outcomes that were seen at its exits
};

/// A function's CFG, with the counts and probabilities that were inferred for it.
struct FunctionProfile {
  Cfg cfg;
  LoopForest loops;
  std::vector<BlockProfile> blocks;  // for each of cfg.blocks
  std::vector<EdgeProfile> edges;    // for each of cfg.edges
  /// How often it was called or jumped to. The first block's count is higher if a loop leads back there.
  Frequency entries;
  std::optional<CountInterval> entries_interval;
  std::uint64_t samples = 0;
  std::uint64_t dropped_ranges = 0;  // recorded ranges that are impossible in this CFG
  double share = 0;                  // of all the selected samples' weight, in every module

  // Filled in only for views that show them.
  std::vector<std::string> disassembly;   // for each of cfg.instructions
  std::vector<std::string> edge_targets;  // for each of cfg.edges: the other function that it jumps to, or empty
  SourceMap source;
  std::vector<SourceLine> lines;   // by file, the function's own first, then by number
  std::vector<CallProfile> calls;  // by address
  std::vector<LoopTrips> trips;    // by loop
  std::vector<Finding> findings;   // the most time at stake first

  [[nodiscard]] std::span<const EdgeProfile> edges_from(BlockId id) const {
    return std::span(edges).subspan(cfg.block(id).first_edge, cfg.block(id).edge_count);
  }
  /// How often traces saw the block left.
  [[nodiscard]] std::uint64_t outcomes_of(BlockId id) const {
    std::uint64_t outcomes = 0;
    for (const EdgeProfile& edge : edges_from(id)) outcomes = saturating_add(outcomes, edge.observed);
    return outcomes;
  }
};

enum class CountKind : std::uint8_t {
  Static,     // per 2^20 calls; nothing ran
  Estimated,  // executions, estimated from time or cycles
  Absolute,   // executions, scaled from a hardware count of branches or instructions
};

constexpr std::string_view name_of(CountKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"static", "estimated", "absolute"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// The binary, sources and time range that a set of function profiles comes from.
struct ProfileContext {
  Module binary;
  std::vector<SourceKind> sources;  // empty for a static estimate
  CountKind counts = CountKind::Static;
  std::optional<TimeRange> window;  // the selected times, rounded out to whole stored batches
  Measure measure{};
  std::string build_suffix{};  // see BuildNames
};

}  // namespace cfgprof
