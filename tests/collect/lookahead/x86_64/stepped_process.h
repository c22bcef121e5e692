#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "native_interpreter.h"

namespace cfgprof::test {

/// A child under ptrace, which is stopped between calls. Its output is discarded and its addresses are not randomised.
class SteppedProcess {
 public:
  /// Stops at the first instruction after exec. `environment_variable` is added to the environment, if it is not empty.
  SteppedProcess(std::vector<std::string> command, std::string environment_variable);
  SteppedProcess(const SteppedProcess&) = delete;
  SteppedProcess& operator=(const SteppedProcess&) = delete;
  ~SteppedProcess();

  // These return false if the process has ended.
  /// Stops it in user mode, as a tick would.
  bool run_for(std::chrono::microseconds time);
  bool step();

  [[nodiscard]] Registers registers() const;
  /// Refuses to read the kernel's clock pages, which change while the process is stopped.
  bool read(void* to, U32 size, U64 address) const;

 private:
  bool await_stop();

  pid_t pid_;
  bool ended_ = false;
  std::vector<std::pair<U64, U64>> kernel_data_;
};

}  // namespace cfgprof::test
