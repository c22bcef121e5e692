// Samples a simulated server, whose counts are known, and checks what the weights make of its traces.

#include "collect/lookahead/weights/trace_weigher.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "collect/lookahead/weights/core_speeds.h"
#include "collect/lookahead/weights/program_weighers.h"
#include "collect/lookahead/weights/thread_activities.h"
#include "support/catch.h"

namespace cfgprof::test {
namespace {

constexpr double kPeriod = 1e7;
constexpr int kFullTrace = 1000;
constexpr MachineSpeed kSpeed{.instruction = 0.2, .system_call = 200, .return_window = 100};

/// Code from one system call's return up to the next call.
struct Stretch {
  int steps = 0;
  double window = kSpeed.return_window;  // of the call that it follows
};

/// Runs its stretches in a ring. Its last call is one that the kernel counts, if `is_counted`.
class SimulatedServer {
 public:
  SimulatedServer(std::vector<Stretch> stretches, double slowdown, bool is_counted)
      : stretches_(std::move(stretches)),
        step_time_(slowdown * kSpeed.instruction * duration_of({.steps = kFullTrace}, {}) / kFullTrace),
        is_counted_(is_counted) {
    for (const Stretch& stretch : stretches_) {
      times_.insert(times_.end(), {stretch.window, stretch.steps * step_time_});
      counts_.emplace_back(stretch.steps);
    }
  }

  /// The lowest and the highest of all instructions' estimated counts, over the true one.
  std::pair<double, double> sample(int ticks) {
    std::mt19937 random(1);
    std::discrete_distribution<std::size_t> part(times_.begin(), times_.end());
    const double rounds_in_a_period = kPeriod / std::reduce(times_.begin(), times_.end());
    for (int tick = 0; tick < ticks; ++tick) {
      const std::size_t chosen = part(random);
      const bool is_return = chosen % 2 == 0;
      const int start = is_return ? 0 : std::uniform_int_distribution(0, stretches_[chosen / 2].steps - 1)(random);
      trace(chosen / 2, start, is_return, rounds_in_a_period);
    }
    std::vector<double> all;
    for (const std::vector<double>& counts : counts_) all.insert(all.end(), counts.begin(), counts.end());
    const auto [lowest, highest] = std::ranges::minmax(all);
    return {lowest / (ticks * rounds_in_a_period), highest / (ticks * rounds_in_a_period)};
  }

 private:
  void trace(std::size_t stretch, int start, bool is_return, double rounds) {
    const int steps = std::min(stretches_[stretch].steps - start, kFullTrace);
    TraceFacts facts{.work = {.steps = static_cast<double>(steps)},
                     .period = kPeriod,
                     .limit_used = static_cast<double>(steps) / kFullTrace,
                     .speed = kSpeed,
                     .activity = ThreadActivity{.io_calls = is_counted_ ? rounds : 0}};
    if (is_return) facts.returned_from = static_cast<SystemCallSite>(stretch);
    if (steps < kFullTrace) {
      facts.stopped_at = static_cast<SystemCallSite>((stretch + 1) % stretches_.size());
      facts.io_calls_at_end = is_counted_ && facts.stopped_at == 0 ? 1 : 0;
    }
    const TraceWeight weight = weigher_.weigh(facts);
    for (int step = 0; step < steps; ++step)
      counts_[stretch][start + step] += std::lerp(weight.first, weight.last, (step + 0.5) / steps);
  }

  std::vector<Stretch> stretches_;
  double step_time_;
  bool is_counted_;
  std::vector<double> times_;  // of each stretch's window, and of its code
  std::vector<std::vector<double>> counts_;
  TraceWeigher weigher_{{.initial_stall = 0, .min_return_window = 1, .cold_start = 0}};  // the simulation has no caches
};

TEST_CASE("every instruction between system calls is counted alike, however long the stretches") {
  const std::vector<Stretch> stretches =
      GENERATE(std::vector<Stretch>{{50}, {300}}, std::vector<Stretch>{{400}, {900}, {20}},
               std::vector<Stretch>{{3000}, {200}}, std::vector<Stretch>{{6000}});
  const auto [lowest, highest] = SimulatedServer(stretches, 1, false).sample(10'000);
  CAPTURE(stretches.front().steps);
  CHECK(lowest > 0.85);
  CHECK(highest < 1.15);
}

TEST_CASE("a call that holds ticks back for longer does not seem to return more often") {
  const auto [lowest, highest] = SimulatedServer({{500}, {700, 4 * kSpeed.return_window}}, 1, false).sample(10'000);
  CHECK(lowest > 0.85);
  CHECK(highest < 1.15);
}

TEST_CASE("the kernel's count of reads and writes corrects a wrong speed") {
  const std::vector<Stretch> stretches = {{600, 3 * kSpeed.return_window}, {800, 3 * kSpeed.return_window}};
  CHECK(SimulatedServer(stretches, 2.5, false).sample(10'000).first > 2);
  const auto [lowest, highest] = SimulatedServer(stretches, 2.5, true).sample(10'000);
  CHECK(lowest > 0.85);
  CHECK(highest < 1.15);
}

TEST_CASE("a trace that a system call cuts short weighs no more than one that goes on") {
  TraceWeigher weigher;
  const TraceFacts whole{.work = {.steps = kFullTrace}, .period = kPeriod, .limit_used = 1, .speed = kSpeed};
  double weight = 0;
  for (int tick = 0; tick < 500; ++tick) weight = weigher.weigh(whole).first;
  const double steps = GENERATE(0, 10, 500);
  const TraceFacts cut{
      .work = {.steps = steps}, .period = kPeriod, .limit_used = steps / kFullTrace, .speed = kSpeed, .stopped_at = 7};
  CHECK(weigher.weigh(cut).first == Approx(weight).epsilon(0.1));
}

TEST_CASE("a few slow system calls do not change the counts of a program that mostly computes") {
  TraceWeigher weigher;
  const TraceFacts computing{.work = {.steps = kFullTrace},
                             .period = kPeriod,
                             .limit_used = 1,
                             .speed = kSpeed,
                             .activity = ThreadActivity{.io_calls = 1}};
  TraceFacts reading = computing;
  reading.returned_from = reading.stopped_at = 7;
  reading.io_calls_at_end = 1;
  const double alone = weigher.weigh(computing).first;
  for (int tick = 1; tick < 2000; ++tick) weigher.weigh(tick % 200 == 0 ? reading : computing);
  CHECK(weigher.weigh(computing).first == Approx(alone).epsilon(0.1));
}

TEST_CASE("a phase of system calls does not change the counts of the computing that follows") {
  TraceWeigher weigher;
  const TraceFacts computing{
      .work = {.steps = kFullTrace}, .period = kPeriod, .limit_used = 1, .speed = kSpeed, .activity = ThreadActivity{}};
  TraceFacts reading = computing;
  reading.returned_from = reading.stopped_at = 7;
  reading.io_calls_at_end = 1;
  reading.activity = ThreadActivity{.io_calls = 100};
  for (int tick = 0; tick < 200; ++tick) weigher.weigh(reading);
  const double alone = TraceWeigher().weigh(computing).first;
  CHECK(weigher.weigh(computing).first != Approx(alone).epsilon(0.5));
  for (int tick = 0; tick < 30; ++tick) weigher.weigh(computing);
  CHECK(weigher.weigh(computing).first == Approx(alone));
}

TEST_CASE("the code after a call that no trace reaches does not fade away") {
  TraceWeigher weigher;
  const TraceFacts returning{.work = {.steps = 50}, .period = kPeriod, .speed = kSpeed, .returned_from = 7};
  const double at_first = weigher.weigh(returning).first;
  for (int tick = 0; tick < 5000; ++tick) weigher.weigh(returning);
  CHECK(weigher.weigh(returning).first > at_first / 6);
}

TEST_CASE("a busy process is not weighted by what its namesakes do") {
  const TraceFacts computing{.work = {.steps = kFullTrace}, .period = kPeriod, .limit_used = 1, .speed = kSpeed};
  TraceFacts serving = computing;
  serving.returned_from = 7;
  ProgramWeighers weighers;
  for (int tick = 0; tick < 500; ++tick) {
    weighers.weigh(1, "python3", computing);
    for (pid_t pid = 0; pid < 3; ++pid) weighers.weigh(2 + (3 * tick) + pid, "python3", serving);
  }
  const double alone = TraceWeigher().weigh(computing).first;
  CHECK(weighers.weigh(1, "python3", computing).first == Approx(alone));
  CHECK(weighers.weigh(9999, "python3", computing).first < alone / 2);
}

TEST_CASE("a thread's activity is what the kernel counted since its last tick") {
  ThreadActivities activities;
  CHECK_FALSE(activities.since_last_tick(1, {.switches = 10, .io_calls = 100}));
  CHECK_FALSE(activities.since_last_tick(2, {.switches = 50, .io_calls = 500}));
  const ThreadActivity activity =
      activities.since_last_tick(1, {.switches = 13, .io_calls = 140}).value_or(ThreadActivity{});
  CHECK(activity.switches == 3);
  CHECK(activity.io_calls == 40);
  CHECK_FALSE(activities.since_last_tick(2, {.switches = 1, .io_calls = 600}));  // its id was used again
}

TEST_CASE("each core has its own speed, which one slow timing does not change") {
  CoreSpeeds speeds;
  const auto add = [&](__u32 cpu, __u32 each) {
    return speeds.add({.cpu = cpu, .timed_nanoseconds = each * kTimedInstructions});
  };
  CHECK(add(0, 1) == 1);
  CHECK(add(0, 1) == 1);
  CHECK(add(0, 50) == 1);
  CHECK(add(1, 0) == 1);
  for (int tick = 0; tick < 6; ++tick) add(1, 3);
  CHECK(add(1, 3) == 3);
  for (int tick = 0; tick < 6; ++tick) add(0, 2);
  CHECK(add(0, 2) == 2);
}

}  // namespace
}  // namespace cfgprof::test
