#include "analysis/derive/loop_trips.h"

#include <algorithm>
#include <map>

#include "model/profile/count.h"
#include "model/profile/doubt.h"

namespace cfgprof {
namespace {

constexpr double kMinTrips = 1.5;

/// How often a loop is left, with the bounds of that count's interval.
struct LoopExits {
  double count = 0;
  double low = 0;
  double high = 0;
  double measured = 0;      // the part of `count` on measured edges
  std::uint64_t tests = 0;  // all outcomes seen at their jumps
};

std::map<LoopId, LoopExits> exits_by_loop(const FunctionProfile& function) {
  const LoopForest& forest = function.loops;
  std::map<LoopId, LoopExits> loops;
  for (std::size_t index = 0; index < function.edges.size(); ++index) {
    const Edge& edge = function.cfg.edges[index];
    const EdgeProfile& profile = function.edges[index];
    if (edge.kind == EdgeKind::Exception) continue;
    const Interval interval = profile.interval.value_or(Interval{});
    const double runs = function.blocks[index_of(edge.from)].count.to_double();
    for (auto id = forest.loop_of(edge.from); id && !(edge.to && forest.contains(*id, *edge.to));
         id = forest.loops[index_of(*id)].parent) {
      LoopExits& exits = loops[*id];
      exits.count += runs * profile.probability;
      exits.low += runs * interval.low;
      exits.high += runs * interval.high;
      if (profile.origin != Origin::Measured) continue;
      exits.measured += runs * profile.probability;
      exits.tests = saturating_add(exits.tests, function.outcomes_of(edge.from));
    }
  }
  return loops;
}

/// A longjmp back to its `setjmp` makes a cycle in the graph, but no loop in the program.
bool is_closed_by_longjmp(const Cfg& cfg, BlockId header) {
  return !cfg.block(header).is_landing_pad && std::ranges::any_of(cfg.edges, [&](const Edge& edge) {
    return edge.kind == EdgeKind::Exception && edge.to == header;
  });
}

}  // namespace

std::vector<LoopTrips> trips_of_loops(const FunctionProfile& function) {
  std::vector<LoopTrips> all;
  for (const auto& [id, exits] : exits_by_loop(function)) {
    const Loop& loop = function.loops.loops[index_of(id)];
    if (loop.irreducible || exits.tests == 0 || exits.measured < exits.count / 2) continue;
    if (!(exits.count > 0) || is_closed_by_longjmp(function.cfg, loop.header)) continue;
    const BlockProfile& header = function.blocks[index_of(loop.header)];
    // A loop is entered at least once, so it cannot repeat more often than its header ran.
    const double most = std::max(Count::of(header).high().to_double(), 1.0);
    const auto trips = [&](double leaving) { return std::max(header.count.to_double() / leaving, 1.0); };
    const double likeliest = trips(exits.count);
    const Interval interval{trips(exits.high), exits.low > 0 ? trips(exits.low) : std::max(most, likeliest)};
    const bool is_known = exits.low > 0 && is_well_known(likeliest, interval.low, interval.high);
    const double value = is_known ? likeliest : interval.low;
    if (value >= kMinTrips) all.push_back({id, value, interval, !is_known, exits.tests});
  }
  return all;
}

}  // namespace cfgprof
