#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "collect/aggregate/batch_sink.h"
#include "collect/options.h"
#include "collect/session/host.h"

namespace cfgprof {

/// Samples on the calling thread until the command or all the pids have ended, the duration is over, or SIGTERM or
/// SIGINT arrives, and then submits a last batch. Other threads must block those signals.
///
/// Returns the command's status as a shell gives it, or 0 if there is none. A command is always waited for, and SIGTERM
/// is passed on to it. One that cannot be run gives an error with the `system_code` of exec, and nothing is submitted.
Result<int> collect(const Host& host, const CollectOptions& options, BatchSink& sink);

/// Processes with their pidfds, which become readable once the last thread has ended. Unlike ids, those are not reused.
using WatchedProcesses = std::map<pid_t, FileDescriptor>;
Result<WatchedProcesses> watch_processes(const std::vector<pid_t>& pids);
std::vector<pid_t> living(const WatchedProcesses& processes);

}  // namespace cfgprof
