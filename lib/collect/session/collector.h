#pragma once

#include <sys/types.h>

#include <vector>

#include "collect/aggregate/batch_sink.h"
#include "collect/options.h"

namespace cfgprof {

/// Samples on the calling thread until the command or all the pids have ended, the duration is over, or SIGTERM or
/// SIGINT arrives, and then submits a last batch. Other threads must block those signals.
///
/// Returns the command's status as a shell gives it, or 0 if there is none. A command is always waited for, and SIGTERM
/// is passed on to it. One that cannot be run gives an error with the `system_code` of exec, and nothing is submitted.
Result<int> collect(const CollectOptions& options, BatchSink& sink);

/// Opens a pidfd, which becomes readable once the process's last thread has ended.
Result<FileDescriptor> watch_process(pid_t pid);

/// Tries each source on the calling process, best first, and says which of them work.
std::vector<SourceVerdict> probe_sources();

}  // namespace cfgprof
