#include "infer/tick_observations.h"

#include "infer/cost_model.h"
#include "isa/condition.h"

namespace cfgprof {
namespace {

/// Ticks favour the outcome that comes with a stall, so their flags never amount to more than this.
constexpr double kMostOutcomesWorth = 50;
constexpr std::size_t kInstructionsInAReading = 2;
constexpr double kReadingVariance = 1;

/// The first instruction at which the flags are already those that the block's last instruction will see.
ElfAddress flags_settled_from(std::span<const Instruction> instructions) {
  for (std::size_t i = instructions.size() - 1; i > 0; --i) {
    const Instruction& before = instructions[i - 1];
    const bool calls = before.kind == InstructionKind::Call || before.kind == InstructionKind::IndirectCall;
    if (before.writes_flags || calls) return instructions[i].address;
  }
  return instructions.front().address;
}

void observe_outcomes(const Cfg& cfg, BlockId id, const ModuleEvidence& evidence, std::span<Outcomes> outcomes) {
  const Block& block = cfg.block(id);
  if (block.edge_count < 2 || cfg.edges[block.first_edge].kind != EdgeKind::Taken ||
      cfg.edges[block.first_edge + 1].kind != EdgeKind::Fallthrough) {
    return;
  }
  const std::span<Outcomes> pair = outcomes.subspan(block.first_edge, 2);
  double count = 0;
  double time = 0;
  for (const Tick& tick : evidence.ticks_in({flags_settled_from(cfg.instructions_of(id)), block.range.end})) {
    const std::optional<bool> taken = tick.flags ? condition_holds(block.test.condition, *tick.flags) : std::nullopt;
    if (!taken) continue;
    Outcomes& chosen = pair[*taken ? 0 : 1];
    chosen.seen = saturating_add(chosen.seen, tick.count);
    chosen.worth += tick.nanoseconds;
    count += static_cast<double>(tick.count);
    time += tick.nanoseconds;
  }
  if (count == 0) return;
  for (Outcomes& each : pair) each.worth *= count / (1 + (count / kMostOutcomesWorth)) / time;
}

/// One reading for each few instructions, so that a single stall does not speak for its whole block.
void add_readings(const Cfg& cfg, BlockId id, const ModuleEvidence& evidence, double period,
                  std::vector<Reading>& readings) {
  const std::span<const Instruction> instructions = cfg.instructions_of(id);
  for (std::size_t position = 0; position < instructions.size(); ++position) {
    if (position % kInstructionsInAReading == 0) readings.push_back({.block = id, .variance = kReadingVariance});
    readings.back().exposure += wait_at(instructions, position) / period;
    for (const Tick& tick : evidence.ticks_in({instructions[position].address, instructions[position].end()})) {
      readings.back().events += tick.nanoseconds / period;
    }
  }
}

}  // namespace

Observations observe_ticks(const Cfg& cfg, const ModuleEvidence& evidence) {
  Observations observations{.outcomes = std::vector<Outcomes>(cfg.edges.size()),
                            .samples = std::vector<std::uint64_t>(cfg.blocks.size())};
  double time = 0;
  double count = 0;
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    for (const Tick& tick : evidence.ticks_in(cfg.blocks[block].range)) {
      observations.samples[block] = saturating_add(observations.samples[block], tick.count);
      time += tick.nanoseconds;
      count += static_cast<double>(tick.count);
    }
  }
  if (count == 0) return observations;

  const double period = time / count;
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    add_readings(cfg, block_id(block), evidence, period, observations.readings);
    observe_outcomes(cfg, block_id(block), evidence, observations.outcomes);
  }
  return observations;
}

}  // namespace cfgprof
