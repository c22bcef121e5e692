#pragma once

#include <string>

#include "base/files/file.h"

namespace cfgprof {

/// Opens a regular file at the path by which a process would find it. `root` leads to that process's root folder, as
/// /proc/PID/root does. Neither a symbolic link nor ".." can lead out of it. The result is closed if there is no such
/// file.
FileDescriptor open_in_root(const std::string& root, std::string_view path);

}  // namespace cfgprof
