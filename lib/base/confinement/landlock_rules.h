#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace cfgprof {

/// Whether the kernel has Landlock (Linux 5.13), and this process may use it.
bool can_limit_writes();

/// From now on this thread and all that it starts, even as root, can write only `paths`: those that are files, and
/// regular files below those that are folders. Descriptors that are open stay usable. From Linux 6.12 they can also
/// signal no other process. It takes no_new_privs.
Result<> limit_writes_to(std::span<const std::string> paths);

}  // namespace cfgprof
