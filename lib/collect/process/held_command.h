#pragma once

#include <sys/types.h>

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "base/files/file.h"

namespace cfgprof {

/// A forked child that waits before its exec, so that sampling can be set up first. Unlike a `Subprocess`, it inherits
/// everything, as it would from a shell.
class HeldCommand {
 public:
  static Result<std::unique_ptr<HeldCommand>> start(const std::vector<std::string>& arguments,
                                                    const sigset_t& signal_mask);

  HeldCommand(const HeldCommand&) = delete;
  HeldCommand& operator=(const HeldCommand&) = delete;
  /// Kills a child that was never released.
  ~HeldCommand();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Lets the child exec. A failure carries exec's `system_code`.
  Result<> release();
  /// Waits for the child, and returns its status as a shell gives it.
  int wait();

 private:
  HeldCommand() = default;

  std::string name_;
  pid_t pid_ = -1;  // until it is reaped
  bool running_ = false;
  FileDescriptor channel_;
  struct sigaction earlier_child_action_{};
};

}  // namespace cfgprof
