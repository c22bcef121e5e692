#pragma once

#include "base/files/file.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Opens the exact file behind a mapping, even if it has been deleted or replaced, lies in another mount namespace or
/// outlived its process. The result is a closed descriptor if no path leads to it.
FileDescriptor open_mapped_file(const SystemFiles& system, const ProcessTable& processes, const Mapping& mapping,
                                const RecordContext& sample);

/// The links to the root folders of a sampled thread and of its ancestors, who most likely see the same files.
std::vector<std::string> roots_of(const SystemFiles& system, const ProcessTable& processes,
                                  const RecordContext& sample);

/// Whether exactly this mapping of a file is still there. It is far quicker than reading all of a process's mappings.
bool is_still_mapped(const SystemFiles& system, const Mapping& mapping, pid_t task);

/// A copy of our own vDSO, which is that of every 64-bit process.
FileDescriptor copy_vdso(const SystemFiles& system);

}  // namespace cfgprof
