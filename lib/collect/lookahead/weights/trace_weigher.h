#pragma once

#include <optional>

#include "collect/lookahead/weights/return_windows.h"
#include "collect/lookahead/weights/trace_work.h"
#include "collect/lookahead/weights/weight_model.h"

namespace cfgprof {

/// What the kernel counted for a thread between two of its ticks.
struct ThreadActivity {
  double switches = 0;
  double io_calls = 0;
};

/// All that a trace's weight depends on.
struct TraceFacts {
  TraceWork work;
  double period = 0;      // the nanoseconds that the thread ran since its last tick
  double limit_used = 0;  // the share of the time limit that interpreting took
  MachineSpeed speed;
  std::optional<SystemCallSite> returned_from;  // if the tick fell just as a system call returned
  std::optional<SystemCallSite> stopped_at;     // if a system call ended the trace
  double io_calls_at_end = 0;                   // what that call adds to `ThreadActivity::io_calls`
  std::optional<ThreadActivity> activity;       // absent at a thread's first tick
};

/// The executions that a trace's first and last instructions stand for. Between them the weight is linear.
struct TraceWeight {
  double first = 0;
  double last = 0;
};

/// How long a thread takes to do the work, in units of `MachineSpeed::instruction`.
double duration_of(const TraceWork& work, const WeightModel& model);

/// Weighs the traces of one program: an instruction weighs the inverse of its chance of being in a trace.
/// docs/internals/weights.md derives the rules.
class TraceWeigher {
 public:
  explicit TraceWeigher(const WeightModel& model = {}) : model_(model) {}

  TraceWeight weigh(const TraceFacts& facts);

 private:
  /// Over the program's recent traces.
  struct Sums {
    double ticks = 0;
    double ordinary_time = 0;  // the periods of the ticks that did not follow a system call
    double return_time = 0;    // and of those that did
    double steps = 0;
    double runs = 0;
    double distinct_runs = 0;
    double duration = 0;
    double limit_used = 0;
    double near_calls = 0;    // traces that began or ended at a system call
    double io_sightings = 0;  // traces that reached a call which the kernel counts
    double active_time = 0;   // the periods of the ticks that had an activity
    double switches = 0;
    double io_calls = 0;
  };

  void add_to_sums(const TraceFacts& facts, double duration);
  /// How many more instructions the trace would have had, if no system call had ended it.
  [[nodiscard]] double steps_cut_off(const TraceFacts& facts) const;
  void update_slowdown(const TraceFacts& facts, WindowLimits limits);

  WeightModel model_;
  Sums sums_;
  ReturnWindows windows_;
  double slowdown_ = 1;            // how much longer the program takes than `duration_of` says
  std::uint64_t quiet_ticks_ = 0;  // in a row, with no sign of a system call
};

}  // namespace cfgprof
