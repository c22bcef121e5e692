#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/candidates.h"
#include "base/number_text.h"
#include "model/profile/doubt.h"

namespace cfgprof {
namespace {

constexpr double kSecondsOfMiss = 5e-9;
constexpr double kMinMissRate = 0.03;
constexpr double kMinMisses = 10;
constexpr Interval kUnbiased{0.25, 0.75};

constexpr std::string_view kAdviceOnCondition =
    "Compute both ways and select without a jump, or sort or group the data so that the outcome comes in runs.";
constexpr std::string_view kAdviceOnLoopExit =
    "It ends a short loop: unroll that, do several items at once, or group the items by their length.";
constexpr std::string_view kAdviceOnSwitch =
    "Group the data by case, or replace the cases by a table of values or by fewer, larger ones.";

/// A candidate, with the share of the jump's runs that it puts down to misses.
struct MissedJump {
  Finding finding;
  double misses_per_run = 0;
};

std::optional<MissedJump> measured_misses(const FunctionProfile& function, BlockId block) {
  std::uint64_t records = 0;
  double misses = 0;
  double misses_per_run = 0;
  for (const EdgeProfile& edge : function.edges_from(block)) {
    if (!edge.misprediction_rate) continue;
    records = saturating_add(records, edge.observed);
    misses += *edge.misprediction_rate * static_cast<double>(edge.observed);
    misses_per_run += *edge.misprediction_rate * edge.probability;
  }
  if (records == 0) return std::nullopt;
  const double rate = misses / static_cast<double>(records);
  const Interval interval = interval_of_share(rate, static_cast<double>(records));
  return MissedJump{{.value = rate,
                     .value_interval = interval,
                     .observed = records,
                     .summary = fmt::format("a jump is mispredicted {} of the times that it is taken",
                                            probability_text(rate, interval)),
                     .evidence = fmt::format("{:.0f} of {} branch records", misses, records)},
                    misses_per_run};
}

std::optional<MissedJump> simulated_misses(const FunctionProfile& function, BlockId block) {
  const std::optional<double> rate = function.blocks[index_of(block)].simulated_miss_rate;
  if (!rate) return std::nullopt;
  const std::uint64_t outcomes = function.outcomes_of(block);
  return MissedJump{{.value = *rate,
                     .value_interval = interval_of_share(*rate, static_cast<double>(outcomes)),
                     .is_simulated = true,
                     .observed = outcomes,
                     .summary = fmt::format("a jump is mispredicted about {:.0f}% of the time", 100 * *rate),
                     .evidence = fmt::format("simulated on {} outcomes", rounded(outcomes))},
                    *rate};
}

/// Without a predictor, an even split is the only hint.
std::optional<MissedJump> possible_misses(const FunctionProfile& function, BlockId block) {
  const std::span<const EdgeProfile> edges = function.edges_from(block);
  if (function.cfg.block(block).end != BlockEnd::ConditionalJump || edges.empty()) return std::nullopt;
  const EdgeProfile& taken = edges.front();
  if (taken.origin != Origin::Measured || !taken.interval) return std::nullopt;
  if (taken.interval->low < kUnbiased.low || taken.interval->high > kUnbiased.high) return std::nullopt;
  return MissedJump{
      {.kind = FindingKind::Unbiased,
       .value = taken.probability,
       .value_interval = *taken.interval,
       .observed = function.outcomes_of(block),
       .summary = fmt::format("a jump is taken {} of the time, so it is hard to predict unless it follows a pattern",
                              probability_text(taken.probability, taken.interval)),
       .evidence =
           fmt::format("{} outcomes; this source does not see mispredictions", rounded(function.outcomes_of(block)))},
      std::min(taken.probability, 1 - taken.probability)};
}

std::string_view advice_on_jump(const FunctionProfile& function, BlockId block) {
  if (function.cfg.block(block).end == BlockEnd::IndirectJump) return kAdviceOnSwitch;
  const std::optional<LoopId> loop = function.loops.loop_of(block);
  const bool leaves_loop = loop && std::ranges::any_of(function.cfg.edges_from(block), [&](const Edge& edge) {
                             return !edge.to || !function.loops.contains(*loop, *edge.to);
                           });
  return leaves_loop ? kAdviceOnLoopExit : kAdviceOnCondition;
}

/// The time in which a miss of this jump would show: that of its block, and its share of those that it leads to.
double seconds_around(const FunctionProfile& function, const TimeInFunction& time, BlockId block) {
  double seconds = seconds_in_block(function.cfg, time, block);
  const std::span<const Edge> edges = function.cfg.edges_from(block);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const std::optional<BlockId> to = edges[i].to;
    if (!to || to == block) continue;
    const double share =
        share_of(function.edges_from(block)[i].count.to_double(), function.blocks[index_of(*to)].count.to_double());
    seconds += std::min(share, 1.0) * seconds_in_block(function.cfg, time, *to);
  }
  return seconds;
}

}  // namespace

std::vector<Finding> find_mispredictions(const FunctionProfile& function, const TimeInFunction& time) {
  std::vector<Finding> found;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const BlockId block = block_id(index);
    const ElfAddress at = function.cfg.instructions_of(block).back().address;
    if (function.cfg.patch_at(at) != nullptr) continue;  // its odds are those of the patch being in place
    std::optional<MissedJump> jump = measured_misses(function, block);
    if (!jump) jump = simulated_misses(function, block);
    if (!jump) jump = possible_misses(function, block);
    if (!jump) continue;
    Finding& finding = jump->finding;
    if (finding.value < kMinMissRate || finding.value * static_cast<double>(finding.observed) < kMinMisses) continue;
    finding.block = block;
    finding.at = at;
    finding.seconds_at_stake =
        std::min(function.blocks[index].count.to_double() * jump->misses_per_run * kSecondsOfMiss,
                 seconds_around(function, time, block));
    finding.advice = advice_on_jump(function, block);
    found.push_back(std::move(finding));
  }
  return found;
}

}  // namespace cfgprof
