#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/candidates.h"
#include "base/number_text.h"
#include "model/profile/count.h"

namespace cfgprof {
namespace {

/// A chain of loads from the nearest cache takes about 1.5 ns for each.
constexpr double kMinSecondsOfWait = 2.5e-9;
constexpr std::uint64_t kMinSamplesOfWait = 4;

/// Others take long wherever their operands are.
bool is_plain_access(const Instruction& instruction) {
  using enum InstructionKind;
  const InstructionKind kind = instruction.kind;
  const bool is_quick =
      kind == Move || kind == Arithmetic || kind == Compare || kind == Multiply || kind == Float || kind == Vector;
  return is_quick && (instruction.reads_memory || instruction.writes_memory);
}

/// For each block, the time that its predecessors' mispredictions explain.
std::vector<double> seconds_after_misses(const FunctionProfile& function, const std::vector<Finding>& jumps) {
  std::vector<double> seconds(function.blocks.size());
  for (const Finding& jump : jumps) {
    for (const Edge& edge : function.cfg.edges_from(jump.block)) {
      if (edge.to) seconds[index_of(*edge.to)] += jump.seconds_at_stake;
    }
  }
  return seconds;
}

/// The samples that an instruction held back, which land on the next. One that starts a block has those of other paths
/// too, so only the share of this one's counts.
TimeAndSamples wait_after(const FunctionProfile& function, const TimeInFunction& time, std::size_t instruction) {
  const std::vector<Instruction>& code = function.cfg.instructions;
  const std::size_t next = instruction + 1;
  if (next == code.size() || code[instruction].end() != code[next].address) return {};
  const auto runs_of = [&](std::size_t index) {
    return function.blocks[index_of(function.cfg.block_at(code[index].address).value_or(BlockId{}))].count.to_double();
  };
  const double share = std::min(share_of(runs_of(instruction), runs_of(next)), 1.0);
  return {share * time.instructions[next].seconds,
          static_cast<std::uint64_t>(share * static_cast<double>(time.instructions[next].samples))};
}

/// A return is often mispredicted, and a system call leaves the caches cold.
bool follows_call(std::span<const Instruction> code, std::size_t instruction) {
  constexpr std::size_t kReach = 3;
  const std::size_t first = instruction - std::min(instruction, kReach);
  return std::ranges::any_of(code.subspan(first, instruction - first), [](const Instruction& each) {
    return is_call(each.kind) || each.kind == InstructionKind::System;
  });
}

Finding memory_wait(const FunctionProfile& function, BlockId block, const Instruction& access, TimeAndSamples wait) {
  const Count count = Count::of(function.blocks[index_of(block)]);
  const auto nanoseconds = [&](Frequency runs) { return 1e9 * wait.seconds / std::max(runs.to_double(), 1.0); };
  return {.kind = FindingKind::MemoryWait,
          .block = block,
          .at = access.address,
          .seconds_at_stake = wait.seconds,
          .value = nanoseconds(count.value),
          .value_interval = {nanoseconds(count.high()), nanoseconds(count.low())},
          .observed = wait.samples,
          .summary = fmt::format("a {} waits for memory", access.reads_memory ? "load" : "store"),
          .evidence = fmt::format("about {:.0f} ns each time, from {}", nanoseconds(count.value),
                                  counted(wait.samples, "sample")),
          .advice = "Visit the data in the order in which it lies, make it smaller, or prefetch it some rounds ahead."};
}

}  // namespace

std::vector<Finding> find_memory_waits(const FunctionProfile& function, const TimeInFunction& time,
                                       const std::vector<Finding>& jumps) {
  if (!time.has_traces) return {};
  const std::vector<double> after_misses = seconds_after_misses(function, jumps);
  std::vector<Finding> found;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.cfg.blocks[index];
    // Counts that no trace saw were inferred from this very time, and so cannot show that it is long.
    const bool is_traced = function.outcomes_of(block_id(index)) > 0 || block.edge_count == 0;
    if (!is_traced) continue;
    const double most_runs = Count::of(function.blocks[index]).high().to_double();
    for (std::size_t i = block.first_instruction; i < block.first_instruction + block.instruction_count; ++i) {
      if (!is_plain_access(function.cfg.instructions[i]) || follows_call(function.cfg.instructions, i)) continue;
      TimeAndSamples wait = wait_after(function, time, i);
      wait.seconds -= after_misses[index];
      if (wait.samples < kMinSamplesOfWait || wait.seconds <= kMinSecondsOfWait * most_runs) continue;
      found.push_back(memory_wait(function, block_id(index), function.cfg.instructions[i], wait));
    }
  }
  return found;
}

std::optional<Finding> find_busiest_load(const FunctionProfile& function, const TimeInFunction& time) {
  constexpr double kMinShare = 0.5;  // any short, hot loop has a load on which many of its samples land
  const std::vector<Instruction>& code = function.cfg.instructions;
  if (!time.has_traces || !(time.all_seconds > 0)) return std::nullopt;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (!is_plain_access(code[i]) || !code[i].reads_memory) continue;
    const TimeAndSamples wait = wait_after(function, time, i);
    if (wait.seconds < kMinShare * time.all_seconds) continue;
    Finding finding = memory_wait(function, function.cfg.block_at(code[i].address).value_or(BlockId{}), code[i], wait);
    finding.is_last_resort = true;
    finding.summary = "nothing is worth changing in the branches; the time is in this load";
    finding.evidence = fmt::format("{} land on it", counted(wait.samples, "sample"));
    finding.advice =
        "If its data is larger than the caches, visit it in the order in which it lies. If not, load less.";
    return finding;
  }
  return std::nullopt;
}

}  // namespace cfgprof
