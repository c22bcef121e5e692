#include "analysis/infer/hidden_phases.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "graph/dominators.h"

namespace cfgprof {
namespace {

/// A phase that takes this many periods is missed one time in twenty.
constexpr double kUnseenTicks = 3;
/// The least that one more round of a call and a jump can take.
constexpr double kCheapestNanoseconds = 2;

/// For each edge, the time in the code that runs only after it.
std::vector<double> nanoseconds_behind_edges(const Cfg& cfg, const DominatorTree& tree,
                                             std::span<const double> of_blocks) {
  std::vector<double> dominated(of_blocks.begin(), of_blocks.end());
  for (const std::uint32_t block : tree.postorder) {
    if (tree.parent[block] != block) dominated[tree.parent[block]] += dominated[block];
  }
  std::vector<double> behind(cfg.edges.size());
  for (std::size_t index = 0; index < behind.size(); ++index) {
    const std::optional<BlockId> to = cfg.edges[index].to;
    if (to && tree.sole_arc_into[index_of(*to)] == index) behind[index] = dominated[index_of(*to)];
  }
  return behind;
}

void add_to_high(std::optional<CountInterval>& interval, double more) {
  if (interval) interval->high += Frequency::from_double(more);
}

}  // namespace

void allow_for_hidden_phases(const FlowBasis& basis, FunctionProfile& profile) {
  if (basis.period == 0) return;
  const Cfg& cfg = profile.cfg;
  const DominatorTree tree = find_dominators(Digraph::of(cfg));
  const std::vector<double> behind = nanoseconds_behind_edges(cfg, tree, basis.nanoseconds);
  for (std::size_t dear = 0; dear < cfg.edges.size(); ++dear) {
    const Block& block = cfg.block(cfg.edges[dear].from);
    if (block.edge_count != 2 || cfg.edges[block.first_edge].kind != EdgeKind::Taken) continue;
    // Two things show what a round costs without the code behind the edge: the traces that took the edge but began
    // elsewhere, and the rest of the loop around it. These are rough numbers, and their differences more so.
    const double traces = basis.tallies.edges[dear].traces;
    const double dear_ticks = behind[dear] * basis.traced_share / basis.period;
    if (dear_ticks < traces / 2 || traces == 0) continue;
    const double loop_ticks =
        basis.round_nanoseconds[index_of(cfg.edges[dear].from)] * basis.traced_share / basis.period;
    const double other_ticks = std::max(std::max(traces, loop_ticks) - dear_ticks - std::sqrt(dear_ticks), 0.0);
    const double count = profile.edges[dear].count.to_double();
    const double round = std::max(other_ticks * basis.period / std::max(count, 1.0), kCheapestNanoseconds);
    const double hidden = kUnseenTicks * basis.period / round;

    EdgeProfile& seen = profile.edges[dear];
    const std::size_t cheap = dear == block.first_edge ? dear + 1 : dear - 1;
    EdgeProfile& other = profile.edges[cheap];
    const double least = count / (count + other.count.to_double() + hidden);
    if (!seen.interval || !other.interval || least >= seen.interval->low) continue;
    seen.interval->low = least;
    other.interval->high = std::max(other.interval->high, 1 - least);
    add_to_high(other.count_interval, hidden);
    const std::optional<BlockId> to = cfg.edges[cheap].to;
    if (to && tree.sole_arc_into[index_of(*to)] == cheap)
      add_to_high(profile.blocks[index_of(*to)].count_interval, hidden);
  }
}

}  // namespace cfgprof
