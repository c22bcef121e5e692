#pragma once

#include "base/result.h"

namespace cfgprof {

// Seccomp filters. Each holds for good, also for the programs that the process then runs.

/// The system calls that a reader may make beyond those for computing, for threads and for using files.
struct ExtraCalls {
  bool programs = false;    // running them, and killing one that takes too long
  bool network = false;     // Internet sockets
  bool file_cache = false;  // making and renaming files and folders, and setting their times
};

/// All other calls fail with ENOSYS. No extra allows a Unix socket, through which root could command systemd or Docker,
/// nor changing a file's mode or owner, nor typing into the terminal.
Result<> allow_only_readers_calls(const ExtraCalls& extra);

/// Refuses the means to sample or trace, and nothing else.
Result<> refuse_tracing_calls();

}  // namespace cfgprof
