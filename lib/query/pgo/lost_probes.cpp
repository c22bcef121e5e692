#include "query/pgo/lost_probes.h"

#include <algorithm>
#include <map>
#include <set>

namespace cfgprof {
namespace {

/// The blocks that have a copy of each probe, by the probe's scope and number.
using BlocksByProbe = std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<BlockId>>;

BlocksByProbe block_probes_of(const Cfg& cfg, const ProbeTable& table) {
  BlocksByProbe copies;
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    for (const ProbeTable::Probe& probe : table.probes_in(cfg.blocks[block].range)) {
      if (!probe.is_call) copies[{probe.scope, probe.number}].push_back(block_id(block));
    }
  }
  return copies;
}

/// For each loop, the times that it was entered at its header.
std::vector<double> entries_of_loops(const FunctionProfile& function) {
  const LoopForest& forest = function.loops;
  std::vector<double> entries(forest.loops.size());
  for (std::size_t index = 0; index < function.edges.size(); ++index) {
    const Edge& edge = function.cfg.edges[index];
    const std::optional<LoopId> loop = edge.to ? forest.innermost[index_of(*edge.to)] : std::nullopt;
    if (!loop || forest.loops[index_of(*loop)].header != edge.to || forest.contains(*loop, edge.from)) continue;
    entries[index_of(*loop)] += function.edges[index].count.to_double();
  }
  return entries;
}

/// Finds the probe of a loop's test that was moved to the loop's end. Probes are numbered in source order, so such a
/// probe has a lower number than the first one in the header, and all its copies are inside the loop.
std::optional<std::uint32_t> moved_test(const BlocksByProbe& copies, const LoopForest& forest, LoopId loop,
                                        const ProbeTable::Probe& first_in_header) {
  const auto is_inside = [&](BlockId block) { return forest.contains(loop, block); };
  std::optional<std::uint32_t> test;
  for (auto earlier = std::reverse_iterator(copies.find({first_in_header.scope, first_in_header.number}));
       earlier != copies.rend() && earlier->first.first == first_in_header.scope; ++earlier) {
    if (!std::ranges::all_of(earlier->second, is_inside)) return test;
    test = earlier->first.second;
  }
  return std::nullopt;  // the whole inlined function is in the loop, so the loop is its caller's
}

}  // namespace

std::vector<LostProbe> lost_first_tests(const FunctionProfile& function, const ProbeTable& table) {
  const LoopForest& forest = function.loops;
  const BlocksByProbe copies = block_probes_of(function.cfg, table);
  const std::vector<double> entries = entries_of_loops(function);
  std::vector<LostProbe> lost;
  for (std::uint32_t loop = 0; loop < forest.loops.size(); ++loop) {
    if (forest.loops[loop].irreducible) continue;
    std::set<std::uint32_t> scopes;
    for (const ProbeTable::Probe& probe : table.probes_in(function.cfg.block(forest.loops[loop].header).range)) {
      if (probe.is_call || !scopes.insert(probe.scope).second) continue;
      if (const auto test = moved_test(copies, forest, LoopId{loop}, probe)) {
        lost.push_back({probe.scope, *test, entries[loop]});
      }
    }
  }
  return lost;
}

}  // namespace cfgprof
