#include "query/timeline/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "query/timeline/llvm_mca.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxInstructions = 200;

/// The hottest block of the hottest loop. A block outside all loops is chosen only if it has more samples than that
/// loop, and the loop runs less often than the function: samples land on an entry block for the sake of its callers.
BlockId hottest_block(const FunctionProfile& function) {
  using Heat = std::pair<std::uint64_t, Frequency>;
  const auto heat_of = [&](BlockId id) {
    return Heat{function.blocks[index_of(id)].samples, function.blocks[index_of(id)].count};
  };
  struct Part {
    Heat heat{};
    BlockId hottest{};
  };
  std::map<std::optional<LoopId>, Part> parts;
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    const Heat heat = heat_of(block_id(i));
    Part& part = parts.try_emplace(function.loops.loop_of(block_id(i)), Part{.hottest = block_id(i)}).first->second;
    part.heat = {part.heat.first + heat.first, std::max(part.heat.second, heat.second)};
    if (heat > heat_of(part.hottest)) part.hottest = block_id(i);
  }
  const auto outside = parts.extract(std::nullopt);
  if (parts.empty()) return outside.mapped().hottest;
  const Part& loop = std::ranges::max_element(parts, {}, [](const auto& each) { return each.second.heat; })->second;
  const bool is_minor = outside && loop.heat.second < outside.mapped().heat.second &&
                        loop.heat.first <= heat_of(outside.mapped().hottest).first;
  return is_minor ? outside.mapped().hottest : loop.hottest;
}

/// Dijkstra's search from `start` back to itself, on the logarithms of the probabilities. Empty if there is no cycle.
std::vector<BlockId> likeliest_cycle(const FunctionProfile& function, LoopId loop, BlockId start) {
  constexpr double kMinProbability = 1e-9;
  struct Step {
    double cost;
    BlockId to;
    BlockId from;
    auto operator<=>(const Step&) const = default;
  };
  std::set<Step> frontier;
  std::map<BlockId, BlockId> reached_from;
  const auto expand = [&](BlockId from, double cost) {
    const Block& block = function.cfg.block(from);
    for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
      const std::optional<BlockId> to = function.cfg.edges[edge].to;
      if (!to || !function.loops.contains(loop, *to)) continue;
      frontier.insert({cost - std::log(std::max(function.edges[edge].probability, kMinProbability)), *to, from});
    }
  };
  expand(start, 0);
  while (!reached_from.contains(start)) {
    if (frontier.empty()) return {};
    const Step step = frontier.extract(frontier.begin()).value();
    if (reached_from.try_emplace(step.to, step.from).second) expand(step.to, step.cost);
  }
  std::vector<BlockId> path{reached_from[start]};
  while (path.back() != start) path.push_back(reached_from[path.back()]);
  std::ranges::reverse(path);
  std::ranges::rotate(path, std::ranges::find(path, function.loops.loops[index_of(loop)].header));
  return path;
}

/// The blocks of one iteration of the block's loop. Empty if it is in no loop, or they are too many to simulate.
std::vector<BlockId> loop_path_through(const FunctionProfile& function, BlockId block) {
  const std::optional<LoopId> loop = function.loops.loop_of(block);
  if (!loop) return {};
  std::vector<BlockId> path = likeliest_cycle(function, *loop, block);
  std::size_t instructions = 0;
  for (const BlockId each : path) instructions += function.cfg.block(each).instruction_count;
  if (instructions > kMaxInstructions) path.clear();
  return path;
}

}  // namespace

Result<Timeline> simulate_timeline(const FunctionProfile& function, std::optional<BlockId> block,
                                   const SimulatedCpu& cpu) {
  if (block && index_of(*block) >= function.blocks.size()) {
    return fail("{} has no block B{}; its last is B{}", function.cfg.name, index_of(*block),
                function.blocks.size() - 1);
  }
  const Isa* isa = find_isa(function.cfg.architecture);
  if (isa == nullptr) return fail("cannot simulate {}: its instruction set is not supported", function.cfg.name);
  const BlockId chosen = block ? *block : hottest_block(function);
  Timeline timeline{.cpu = cpu, .blocks = loop_path_through(function, chosen), .origin = function.cfg.origin};
  if (cpu.origin == CpuOrigin::Generic) timeline.cpu.name = isa->traits().llvm.generic_cpu;
  timeline.is_loop = !timeline.blocks.empty();
  if (!timeline.is_loop) timeline.blocks = {chosen};

  for (const BlockId id : timeline.blocks) {
    const Block& code = function.cfg.block(id);
    const std::size_t taken = std::min<std::size_t>(code.instruction_count, kMaxInstructions);
    timeline.left_out += code.instruction_count - taken;
    for (std::size_t i = code.first_instruction; i < code.first_instruction + taken; ++i) {
      const Instruction& instruction = function.cfg.instructions[i];
      timeline.instructions.push_back({.address = instruction.address, .text = function.disassembly.at(i)});
      if (is_call(instruction.kind)) ++timeline.calls;
    }
  }
  return run_llvm_mca(*isa, std::move(timeline));
}

}  // namespace cfgprof
