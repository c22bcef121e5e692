#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace cfgprof {

/// Whether the kernel has Landlock (Linux 5.13), and this process may use it.
bool is_landlock_available();

/// Lets this thread and all that it starts, even as root, write only the files in `paths` and regular files below the
/// folders in `paths`. Open descriptors stay usable. From Linux 6.12 it also blocks signals to other processes.
/// no_new_privs must be set already, as `drop_privileges` does.
Result<> limit_writes_to(std::span<const std::string> paths);

}  // namespace cfgprof
