#include <array>
#include <cmath>
#include <functional>
#include <ranges>

#include "analysis/infer/cost_model.h"
#include "analysis/infer/observations.h"
#include "binary/isa/condition_flags.h"

namespace cfgprof {
namespace {

/// Ticks are biased towards the outcome that stalls, so the effective sample size of their flags is capped.
constexpr double kMaxEffectiveSizeOfFlags = 50;
constexpr std::size_t kInstructionsPerMeasurement = 2;
constexpr double kTickMeasurementVariance = 1;
/// Ticks say how long code ran, and its speed is a guess.
const double kCountVarianceOfTicks = 0.5;

/// The first instruction at which the flags are already those that the block's last instruction will see.
ElfAddress flags_settled_from(std::span<const Instruction> instructions) {
  for (std::size_t i = instructions.size() - 1; i > 0; --i) {
    const Instruction& before = instructions[i - 1];
    if (before.writes_flags || is_call(before.kind)) return instructions[i].address;
  }
  return instructions.front().address;
}

/// Turns the ticks in one function into measurements and outcomes.
class TickObserver {
 public:
  TickObserver(const Cfg& cfg, const ModuleEvidence& evidence, double traced_share)
      : cfg_(cfg), evidence_(evidence), traced_share_(traced_share) {}

  void observe(Observations& observations) const {
    double time = 0;
    double count = 0;
    for (const Block& block : cfg_.blocks) {
      for (const Tick& tick : ticks_in(block.range)) {
        time += tick.nanoseconds;
        count += static_cast<double>(tick.count);
      }
    }
    if (count == 0) return;
    observations.count_variance = std::lerp(kCountVarianceOfTicks, observations.count_variance, traced_share_);
    for (std::size_t block = 0; block < cfg_.blocks.size(); ++block) {
      add_measurements(block_id(block), time / count, observations.measurements);
      add_outcomes(block_id(block), observations.outcomes);
    }
  }

 private:
  using Filter = std::function<bool(const Tick&)>;
  [[nodiscard]] std::ranges::filter_view<std::span<const Tick>, Filter> ticks_in(ElfRange range) const {
    return {evidence_.ticks_in(range), [this](const Tick& tick) { return traced_share_ == 0 || !tick.is_traced; }};
  }

  /// A tick between a comparison and its jump saved the flags, which show whether the jump was about to be taken.
  void add_outcomes(BlockId id, std::span<Outcomes> outcomes) const {
    const Block& block = cfg_.block(id);
    if (block.edge_count < 2 || cfg_.edges[block.first_edge].kind != EdgeKind::Taken ||
        cfg_.edges[block.first_edge + 1].kind != EdgeKind::Fallthrough) {
      return;
    }
    const std::span<Outcomes> pair = outcomes.subspan(block.first_edge, 2);
    std::array<double, 2> times{};
    double count = 0;
    for (const Tick& tick : ticks_in({flags_settled_from(cfg_.instructions_of(id)), block.range.end})) {
      const std::optional<bool> taken = tick.flags ? is_taken(block.test.condition, *tick.flags) : std::nullopt;
      if (!taken) continue;
      const std::size_t chosen = *taken ? 0 : 1;
      pair[chosen].seen = saturating_add(pair[chosen].seen, tick.count);
      times[chosen] += tick.nanoseconds;
      count += static_cast<double>(tick.count);
    }
    if (count == 0) return;
    const double effective_size = count / (1 + (count / kMaxEffectiveSizeOfFlags));
    for (const std::size_t each : {0U, 1U})
      pair[each].effective_count += effective_size * times[each] / (times[0] + times[1]);
  }

  /// Adds one measurement for every few instructions, so that one stalled instruction cannot dominate its whole block.
  void add_measurements(BlockId id, double period, std::vector<Measurement>& measurements) const {
    const std::span<const Instruction> instructions = cfg_.instructions_of(id);
    for (std::size_t position = 0; position < instructions.size(); ++position) {
      if (position % kInstructionsPerMeasurement == 0)
        measurements.push_back({.block = id, .variance = kTickMeasurementVariance});
      measurements.back().exposure += (1 - traced_share_) * wait_at(instructions, position) / period;
      for (const Tick& tick : ticks_in({instructions[position].address, instructions[position].end()})) {
        measurements.back().events += tick.nanoseconds / period;
      }
    }
  }

  const Cfg& cfg_;
  const ModuleEvidence& evidence_;
  double traced_share_;
};

}  // namespace

void observe_ticks(const Cfg& cfg, const ModuleEvidence& evidence, double traced_share, Observations& observations) {
  TickObserver(cfg, evidence, traced_share).observe(observations);
}

}  // namespace cfgprof
