#pragma once

#include <array>
#include <csignal>
#include <vector>

#include "native_interpreter.h"

namespace cfgprof::test {

/// Runs single instructions on this thread, from any state. While it lives it owns the signals that they can raise.
class RealCpu {
 public:
  RealCpu();
  RealCpu(const RealCpu&) = delete;
  RealCpu& operator=(const RealCpu&) = delete;
  ~RealCpu();

  /// Runs the instruction at `registers.ip`, with all its repetitions if it `repeats`. Returns SIGTRAP if it completed,
  /// and else the signal of its fault. The base of fs stays the thread's own.
  static int run(Registers& registers, U32 mxcsr, bool repeats);

 private:
  static constexpr std::array kSignals = {SIGTRAP, SIGILL, SIGSEGV, SIGBUS, SIGFPE};

  std::vector<U8> stack_;
  stack_t earlier_stack_{};
  std::array<struct sigaction, kSignals.size()> earlier_actions_{};
};

}  // namespace cfgprof::test
