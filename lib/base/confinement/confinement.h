#pragma once

#include <cstddef>
#include <string>

#include "base/files/temporary_file.h"
#include "base/result.h"

namespace cfgprof {

// The ways in which a cfgprof process confines itself, strictest first. They combine the mechanisms in the other files
// of this folder: users and capabilities, seccomp and Landlock. None can be undone, and each must be called before any
// thread starts. docs/reference/production/security.md says what holds on which kernel.

/// For the child of a `Sandbox`. Gives up root, every capability, and every system call but those for computing on open
/// descriptors.
Result<> confine_sandbox();

/// What a reader, a process that parses untrusted files, needs beyond reading files and computing.
struct ReaderNeeds {
  std::string database;  // a file, or empty
  bool writes_database = false;
  std::string cache;  // a folder to write, or empty
  bool runs_programs = false;
  bool uses_network = false;
  bool listens_on_low_port = false;
};

/// Gives up all but `needs`. Files can still be opened, since only parsing tells which debug files and sources are
/// wanted. For that, root keeps CAP_DAC_READ_SEARCH.
Result<> confine_reader(const ReaderNeeds& needs, const ScratchFolder& scratch);

/// Whether `confine_reader` has run. If so, a folder may be unwritable whatever access(2) says.
bool is_confined_reader();

/// For the daemon's children that open `database`. Gives up every capability, and the system calls that sample, trace
/// or signal. Root becomes the owner of `database`, which it could not open otherwise. The process also becomes the
/// OOM killer's first choice.
Result<> confine_daemon_child(const std::string& database);

/// Makes allocations fail beyond `max_bytes`. Mapped files do not count, and a lower limit stays.
void limit_heap(std::size_t max_bytes);

}  // namespace cfgprof
