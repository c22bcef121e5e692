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

/// The standard error of the modelled slowdown's logarithm: the first, plus the second times that logarithm.
constexpr double kErrorOfDuration = 0.2;
constexpr double kErrorOfColdStart = 0.5;
/// A slowdown applies to all of a program's code, but is measured only where it makes system calls. So it is held to
/// what those could explain: at most this many times their windows.
constexpr double kMaxColdStart = 12;
/// A window is at most this many trivial system calls longer than the shortest. Without a limit, that of a call which
/// traces cannot reach would grow with every tick.
constexpr double kMaxExtraWindow = 2;
/// After this many traces with no sign of a system call, the program has gone on to other work, which they do not slow.
constexpr std::uint64_t kTicksOfQuietPhase = 20;

bool shows_system_calls(const TraceFacts& facts) {
  return facts.returned_from || facts.stopped_at || (facts.activity && facts.activity->io_calls > 0);
}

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
    for (double* sum : {&sums_.ticks, &sums_.ordinary_time, &sums_.return_time, &sums_.steps, &sums_.runs,
                        &sums_.distinct_runs, &sums_.duration, &sums_.limit_used, &sums_.near_calls,
                        &sums_.io_sightings, &sums_.active_time, &sums_.switches, &sums_.io_calls})
      *sum /= 2;
    windows_.fade(0.5);
  }
  (facts.returned_from ? sums_.return_time : sums_.ordinary_time) += facts.period;
  sums_.steps += facts.work.steps;
  sums_.runs += facts.work.taken_branches;
  sums_.distinct_runs += facts.work.distinct_runs;
  sums_.duration += duration;
  sums_.limit_used += facts.limit_used;
  if (facts.returned_from || facts.stopped_at) ++sums_.near_calls;
  if (facts.io_calls_at_end > 0) ++sums_.io_sightings;
  if (!facts.activity) return;
  sums_.active_time += facts.period;
  sums_.switches += facts.activity->switches;
  sums_.io_calls += facts.activity->io_calls;
}

double TraceWeigher::steps_cut_off(const TraceFacts& facts) const {
  if (!facts.stopped_at) return 0;
  const double full_length = (sums_.steps + kPriorSteps) / (sums_.limit_used + 1);
  return std::max(full_length * (1 - facts.limit_used), 1.0);
}

void TraceWeigher::update_slowdown(const TraceFacts& facts, WindowLimits limits) {
  const double ordinary_time = sums_.ordinary_time + (kPriorOrdinaryTicks * facts.period);
  const double returns = sums_.return_time / ordinary_time;
  // Makes up for the threads' first ticks.
  const double whole = sums_.active_time > 0 ? (sums_.ordinary_time + sums_.return_time) / sums_.active_time : 0;
  const double switching = model_.switch_time * facts.speed.system_call * whole * sums_.switches / ordinary_time;
  // Only the first round of a loop is cold.
  const double cold_share = sums_.distinct_runs / (sums_.runs + 1);
  const double after_switches = 1 + (model_.switch_slowdown * cold_share * switching / (1 + switching));
  const auto [estimated_calls, excess] = windows_.balance(slowdown_, facts.period, limits);
  const double most = 1 + (kMaxColdStart * returns);
  const double modelled =
      std::min(std::max((1 + (model_.cold_start * returns)) * after_switches, slowdown_ * excess), most);

  const double counted_calls = whole * sums_.io_calls;
  if (estimated_calls == 0 || counted_calls == 0) {
    slowdown_ = modelled;
    return;
  }
  const double measured = std::clamp(slowdown_ * estimated_calls / counted_calls, 1 / most, most);
  const double model_variance = std::pow(kErrorOfDuration + (kErrorOfColdStart * std::log(modelled)), 2);
  const double unmeasured = 1 - (sums_.near_calls / sums_.ticks);
  const double measure_variance = (1 / sums_.io_sightings) + (model_.unevenness * unmeasured);
  slowdown_ = modelled * std::pow(measured / modelled, model_variance / (model_variance + measure_variance));
}

TraceWeight TraceWeigher::weigh(const TraceFacts& facts) {
  const double duration = duration_of(facts.work, model_);
  const double shortest_window = model_.min_return_window * facts.speed.return_window * std::min(slowdown_, 1.0);
  update_slowdown(facts, {shortest_window, shortest_window + (kMaxExtraWindow * facts.speed.system_call)});
  add_to_sums(facts, duration);
  quiet_ticks_ = shows_system_calls(facts) ? 0 : quiet_ticks_ + 1;
  const double cut_off = steps_cut_off(facts);
  if (facts.stopped_at) windows_.add_sighting(*facts.stopped_at, facts.io_calls_at_end);

  if (facts.returned_from) {
    // Ordinary traces cover an instruction more often the further it is from the return. This one covers the rest.
    const double share_left = cut_off / (facts.work.steps + std::max(cut_off, 1.0));
    const double returns = facts.period / std::max(windows_.window_of(*facts.returned_from), shortest_window);
    windows_.add_return(*facts.returned_from, facts.period, facts.stopped_at, share_left);
    return {.first = returns, .last = returns * share_left};
  }

  const double duration_of_step = (sums_.duration + (kPriorSteps * kPriorDurationOfStep)) / (sums_.steps + kPriorSteps);
  const double executions = facts.period / ((duration + (cut_off * duration_of_step)) * facts.speed.instruction);
  double weight = quiet_ticks_ < kTicksOfQuietPhase ? executions / slowdown_ : executions;
  if (facts.stopped_at) {
    windows_.add_arrival(*facts.stopped_at, executions);
    weight *= windows_.arrival_factor_of(*facts.stopped_at);
  }
  return {.first = weight, .last = weight};
}

}  // namespace cfgprof
