#pragma once

#include <map>
#include <vector>

#include "base/files/file.h"

namespace cfgprof {

/// The processes of --pid, followed across reloads and pauses. A later process that gets one's id is not taken for it.
class NamedProcesses {
 public:
  static Result<NamedProcesses> watch(const std::vector<pid_t>& pids);

  [[nodiscard]] std::vector<pid_t> living() const;

 private:
  std::map<pid_t, FileDescriptor> handles_;
};

}  // namespace cfgprof
