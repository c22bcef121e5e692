#pragma once

#include <string_view>

#include "base/result.h"

namespace cfgprof {

/// Whether look-ahead may run on a kernel. `release` and `version` are as uname gives them: Debian keeps the upstream
/// patch level only in the latter.
Result<> check_kernel_is_safe(std::string_view release, std::string_view version);
Result<> check_running_kernel_is_safe();

}  // namespace cfgprof
