#include "daemon/service/named_processes.h"

#include <poll.h>

#include "collect/session/collector.h"

namespace cfgprof {

Result<NamedProcesses> NamedProcesses::watch(const std::vector<pid_t>& pids) {
  NamedProcesses processes;
  for (const pid_t pid : pids) {
    ASSIGN_OR_RETURN(processes.handles_[pid], watch_process(pid));
  }
  return processes;
}

std::vector<pid_t> NamedProcesses::living() const {
  std::vector<pid_t> pids;
  for (const auto& [pid, handle] : handles_) {
    pollfd ended{.fd = handle.get(), .events = POLLIN};
    if (::poll(&ended, 1, 0) <= 0) pids.push_back(pid);
  }
  return pids;
}

}  // namespace cfgprof
