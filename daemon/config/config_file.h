#pragma once

#include <string>

#include "daemon/config/settings.h"

namespace cfgprof {

/// The defaults, changed by a TOML file. An error gives the file, the line and the key.
Result<Settings> read_config_file(const std::string& path);

}  // namespace cfgprof
