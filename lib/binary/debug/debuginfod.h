#pragma once

#include <optional>
#include <string>

#include "base/result.h"

namespace cfgprof {

/// Whether the user has named servers in DEBUGINFOD_URLS. Without that, nothing here touches the network.
bool debuginfod_is_configured();

/// The folder that libdebuginfod would keep its copies in, made if need be. Nothing if there can be none.
std::optional<std::string> make_debuginfod_cache();
/// Call it before any thread starts.
void use_debuginfod_cache(const std::string& folder);

// Each gives the path of a copy in debuginfod's cache.
Result<std::string> fetch_debug_file(const std::string& build_id);
Result<std::string> fetch_source_file(const std::string& build_id, const std::string& path);

}  // namespace cfgprof
