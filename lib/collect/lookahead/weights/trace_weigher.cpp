#include "collect/lookahead/weights/trace_weigher.h"

#include <algorithm>
#include <cmath>

namespace cfgprof {
namespace {

/// A shorter trace is charged a part of the initial stall, so that code with only short traces is not overcharged.
constexpr double kStepsForWholeStall = 160;
/// At this many ticks, the sums are halved.
constexpr double kTicksRemembered = 4000;

// What is assumed of a program before it has been seen: one typical trace, and a few ordinary ticks.
constexpr double kPriorSteps = 1000;
constexpr double kPriorDurationOfStep = 2;
constexpr double kPriorOrdinaryTicks = 3;

}  // namespace

double duration_of(const TraceWork& work, const WeightModel& model) {
  const double issuing = (model.instruction * work.steps) + (model.taken_branch * work.taken_branches) +
                         (model.distinct_run * work.distinct_runs) + (model.line * work.lines);
  const double waiting = model.chained_cycle * work.chained_cycles;
  const double stalls = (model.initial_stall * std::min(work.steps / kStepsForWholeStall, 1.0)) +
                        (model.slow_operation * work.slow_operations) + (model.misprediction * work.mispredictions);
  // An out-of-order core overlaps its other work with a dependency chain, though not perfectly.
  return std::cbrt(std::pow(issuing, 3) + std::pow(waiting, 3)) + stalls;
}

void TraceWeigher::add_to_sums(const TraceFacts& facts, double duration) {
  if (++sums_.ticks > kTicksRemembered) {
    for (double* sum :
         {&sums_.ticks, &sums_.ordinary_time, &sums_.return_time, &sums_.steps, &sums_.duration, &sums_.limit_used})
      *sum /= 2;
    windows_.fade(0.5);
  }
  (facts.returned_from ? sums_.return_time : sums_.ordinary_time) += facts.period;
  sums_.steps += facts.work.steps;
  sums_.duration += duration;
  sums_.limit_used += facts.limit_used;
}

double TraceWeigher::steps_cut_off(const TraceFacts& facts) const {
  if (!facts.stopped_at) return 0;
  const double full_length = (sums_.steps + kPriorSteps) / (sums_.limit_used + 1);
  return std::max(full_length * (1 - facts.limit_used), 1.0);
}

TraceWeight TraceWeigher::weigh(const TraceFacts& facts) {
  const double duration = duration_of(facts.work, model_);
  add_to_sums(facts, duration);
  const double cut_off = steps_cut_off(facts);

  if (facts.returned_from) {
    // Ordinary traces cover an instruction more often the further it is from the return. This one covers the rest.
    const double share_left = cut_off > 0 ? cut_off / (facts.work.steps + cut_off) : 0;
    const double shortest = model_.min_return_window * facts.speed.system_call;
    const double returns = facts.period / windows_.window_of(*facts.returned_from, facts.period, shortest);
    windows_.add_return(*facts.returned_from, facts.period, facts.stopped_at, share_left);
    return {.first = returns, .last = returns * share_left};
  }

  const double duration_of_step = (sums_.duration + (kPriorSteps * kPriorDurationOfStep)) / (sums_.steps + kPriorSteps);
  const double slowdown =
      1 + (model_.cold_start * sums_.return_time / (sums_.ordinary_time + (kPriorOrdinaryTicks * facts.period)));
  const double executions =
      facts.period / ((duration + (cut_off * duration_of_step)) * facts.speed.instruction * slowdown);
  if (facts.stopped_at) windows_.add_arrival(*facts.stopped_at, executions);
  return {.first = executions, .last = executions};
}

}  // namespace cfgprof
