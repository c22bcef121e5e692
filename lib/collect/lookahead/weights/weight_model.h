#pragma once

#include <cstdint>

namespace cfgprof {

/// Stored with each series. Raise it when a change to the weights alters what a reader must do with them.
constexpr std::uint8_t kWeighting = 2;

/// The constants that turn traces into counts. bench/fit-weights fits them, and reads their names from this file.
struct WeightModel {
  // Costs, in units of `MachineSpeed::instruction`.
  double instruction = 0.46;
  double taken_branch = 2.9;
  double distinct_run = 0.3;
  double line = 4.3;
  double chained_cycle = 3.3;
  double slow_operation = 25;
  double misprediction = 76;
  double initial_stall = 76;  // ticks tend to land after a stall, which is over when the trace begins
  /// The least time for which a system call's return holds ticks back, in units of `MachineSpeed::return_window`.
  double min_return_window = 1;
  /// The time that a thread then loses to cold caches and predictors, as a share of that window.
  double cold_start = 0.23;
  /// How much slower code runs just after a context switch, and for how long, in units of `MachineSpeed::system_call`.
  double switch_slowdown = 4.1;
  double switch_time = 9;
  /// The variance of the logarithm of the slowdown, between code near system calls and other code.
  double unevenness = 0.15;
};

/// Measured on the machine, in nanoseconds.
struct MachineSpeed {
  double instruction = 0;    // a simple one, among many that do not depend on each other
  double system_call = 0;    // one that does next to nothing
  double return_window = 0;  // the part of that in which a tick is held back until the call has returned
};

}  // namespace cfgprof
