#pragma once

#include <optional>
#include <string>

#include "base/result.h"

namespace cfgprof {

/// Whether the user has named servers in DEBUGINFOD_URLS. Without that, nothing here touches the network.
bool debuginfod_is_configured();

/// Creates libdebuginfod's cache folder if need be, and returns its path. Absent if it cannot be created.
std::optional<std::string> make_debuginfod_cache();
/// Makes libdebuginfod use that cache folder. It sets an environment variable, so call it before any thread starts.
void use_debuginfod_cache(const std::string& folder);

// Each gives the path of a copy in debuginfod's cache.
Result<std::string> fetch_debug_file(const std::string& build_id);
Result<std::string> fetch_source_file(const std::string& build_id, const std::string& path);

}  // namespace cfgprof
