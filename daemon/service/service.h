#pragma once

#include <functional>
#include <string>

#include "daemon/config/settings.h"

namespace cfgprof {

using SettingsLoader = std::function<Result<Settings>()>;

/// Samples into `database` until SIGTERM or SIGINT, or until the processes named with --pid have ended. It calls `load`
/// at the start and at each SIGHUP, and keeps its current settings if the new ones cannot be loaded or do not work.
Result<> run_service(const std::string& database, const SettingsLoader& load);

}  // namespace cfgprof
