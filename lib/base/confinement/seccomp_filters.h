#pragma once

#include "base/result.h"

namespace cfgprof {

// Seccomp filters. Each is permanent, and also applies to the programs that the process then runs.

/// Allows the system calls for computing on descriptors that are already open. All others fail with EPERM.
Result<> allow_only_sandbox_calls();

/// The system calls that a reader may make beyond those for computing, for threads and for using files.
struct ExtraCalls {
  bool programs = false;    // running them, and killing one that takes too long
  bool network = false;     // Internet sockets
  bool file_cache = false;  // making and renaming files and folders, and setting their times
};

/// Allows a reader's system calls; all others fail with ENOSYS. No extra allows opening a Unix socket, through which
/// root could command systemd or Docker, nor changing a file's mode or owner, nor typing into the terminal.
Result<> allow_only_reader_calls(const ExtraCalls& extra);

/// Makes the system calls that sample, trace or signal another process fail with EPERM, and allows all others. In a
/// container the daemon's children may have to stay root, whose signals need no capability.
Result<> refuse_calls_on_other_processes();

}  // namespace cfgprof
