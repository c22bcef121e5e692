#pragma once

#include "base/files/file.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Opens the very file that a mapping shows, even if it has been deleted or replaced, lies in another mount namespace
/// or outlived its process. The result is closed if every way to it is barred.
FileDescriptor open_mapped_file(const SystemFiles& system, const ProcessTable& processes, const Mapping& mapping,
                                const RecordContext& sample);

/// A copy of our own vDSO, which is that of every 64-bit process.
FileDescriptor copy_vdso(const SystemFiles& system);

}  // namespace cfgprof
