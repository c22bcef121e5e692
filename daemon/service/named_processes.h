#pragma once

#include <map>
#include <vector>

#include "base/files/file.h"

namespace cfgprof {

/// Tracks the processes named with --pid across reloads and pauses, by pidfd, so that a reused id is never sampled.
class NamedProcesses {
 public:
  static Result<NamedProcesses> watch(const std::vector<pid_t>& pids);

  [[nodiscard]] std::vector<pid_t> living() const;

 private:
  std::map<pid_t, FileDescriptor> handles_;
};

}  // namespace cfgprof
