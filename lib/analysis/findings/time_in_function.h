#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/code/address.h"

namespace cfgprof {

struct TimeAndSamples {
  double seconds = 0;
  std::uint64_t samples = 0;
};

/// What stacks say of one call.
struct TimeOfCall {
  TimeAndSamples below;            // all that was spent in its callees
  double system_call_seconds = 0;  // in the kernel, for system calls that its callee only wraps
  double library_seconds = 0;      // in user mode, if its callee is part of the C or C++ runtime

  /// Of the function that it calls, over all its callers.
  struct Callee {
    double seconds = 0;
    double calls = 0;
  };
  std::optional<Callee> callee{};  // known only within a binary, for calls that take much time
};

/// Where one function's time went.
struct TimeInFunction {
  double all_seconds = 0;   // of the whole selection; 0 if it measures another event
  bool has_traces = false;  // whether most of its binary's time was sampled by a source that sees branches
  /// For each instruction, the samples that landed on it. They mostly land after the one that the CPU waited for.
  std::vector<TimeAndSamples> instructions;
  std::map<ElfAddress, TimeOfCall> calls;
  /// For a library's function, the FILE:LINE of the user's own code that leads to most of its time.
  std::optional<std::string> own_caller{};
};

}  // namespace cfgprof
