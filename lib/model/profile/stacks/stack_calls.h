#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/profile/call_profile.h"

namespace cfgprof {

/// The time that stacks show below each function and each call. Costs are in the units of their measure.
struct StackCalls {
  struct Function {
    FunctionName name;
    std::string file;      // of its source; empty if unknown
    bool is_stub = false;  // of the PLT
    double own = 0;
    double inclusive = 0;  // recursion counts once

    /// Whether it is `[truncated]` or `[folded]`.
    [[nodiscard]] bool is_marker() const { return name.module.identity.empty(); }
  };

  /// From one instruction to one function. An entry into the kernel is a call too.
  struct Call {
    std::uint32_t caller = 0;  // in `functions`
    std::uint32_t callee = 0;
    ElfAddress site{};       // a byte of the instruction
    std::uint32_t line = 0;  // in the caller's `file`; 0 if unknown
    /// Of the stacks in which this is the outermost call between the two. So it adds up over their sites.
    double cost = 0;
    /// Of the stacks in which this is the outermost call of the callee. So it adds up over all calls of that.
    double entering_cost = 0;

    /// Whether the site lies in a call that starts there, given that no other call starts between the two.
    [[nodiscard]] bool is_made_at(ElfAddress call) const {
      constexpr std::uint64_t kMaxCallBytes = 8;
      return call <= site && site - call < kMaxCallBytes;
    }
  };

  std::vector<Function> functions;
  std::vector<Call> calls;
};

}  // namespace cfgprof
