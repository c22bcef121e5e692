#pragma once

#include <string>

#include "daemon/config/settings.h"

namespace cfgprof {

/// Reads a TOML file; keys that it omits keep their defaults. An error names the file, the line and the key.
Result<Settings> read_config_file(const std::string& path);

}  // namespace cfgprof
