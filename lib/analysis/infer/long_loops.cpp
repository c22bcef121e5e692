#include "analysis/infer/long_loops.h"

#include <cmath>
#include <optional>

namespace cfgprof {
namespace {

constexpr double kMinLongLoopTrips = 100;
constexpr double kNegligibleLogFactor = 0.01;

}  // namespace

LongLoops::LongLoops(const FlowNetwork& network) : nest_(network.nest), borders_(nest_.forest.loops.size()) {
  const Digraph& graph = network.graph;
  const auto parent_of = [&](LoopId loop) { return nest_.forest.loops[index_of(loop)].parent; };
  for (std::uint32_t from = 0; from < graph.node_count(); ++from) {
    for (const std::uint32_t arc : graph.arcs_from(from)) {
      const std::uint32_t to = graph.targets[arc];
      std::optional<LoopId> left;
      for (auto loop = nest_.forest.innermost[from]; loop && !nest_.contains(*loop, to); loop = parent_of(*loop))
        left = loop;
      if (left) borders_[index_of(*left)].exits.push_back({from, arc});
      if (to == Digraph::kOutside) continue;
      for (auto loop = nest_.forest.innermost[to]; loop && !nest_.contains(*loop, from); loop = parent_of(*loop)) {
        borders_[index_of(*loop)].entries.push_back({from, arc});
      }
    }
  }
}

bool LongLoops::adjust_exits(std::span<const double> counts, std::span<const double> wanted,
                             std::vector<double>& probabilities) const {
  const std::vector<double> before = probabilities;
  bool changed = false;
  for (std::uint32_t loop = 0; loop < borders_.size(); ++loop) {
    const auto trips_in = [&](std::span<const double> flow) {
      double entries = 0;
      for (const Crossing& entry : borders_[loop].entries) entries += flow[entry.from] * before[entry.arc];
      return flow[nest_.header(LoopId{loop})] / entries;
    };
    const double trips = trips_in(wanted);
    const double factor = trips_in(counts) / trips;
    if (!std::isnormal(factor) || trips < kMinLongLoopTrips || std::abs(std::log(factor)) < kNegligibleLogFactor)
      continue;
    for (const Crossing& exit : borders_[loop].exits) probabilities[exit.arc] *= factor;
    changed = true;
  }
  return changed;
}

}  // namespace cfgprof
