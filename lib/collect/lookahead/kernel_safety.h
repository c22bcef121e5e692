#pragma once

#include <string_view>

#include "base/result.h"

namespace cfgprof {

/// Whether look-ahead may run on a kernel. `release` and `version` are as uname gives them: Debian keeps the upstream
/// patch level only in the latter, and Ubuntu only in `signature`, which is the text of /proc/version_signature.
Result<> check_kernel_is_safe(std::string_view release, std::string_view version, std::string_view signature = {});
Result<> check_running_kernel_is_safe();
/// Whether the running kernel can run any timer event safely, with or without look-ahead.
Result<> check_running_kernel_has_safe_clocks();

}  // namespace cfgprof
