#pragma once

#include <string>

#include "base/result.h"

namespace cfgprof {

/// What follows the last dot of the file's name, in lower case.
std::string ending_of(const std::string& path);

/// Refuses to overwrite one of cfgprof's inputs, and a name that promises a format which cfgprof does not write.
Result<std::string> parse_output_path(const std::string& path);

}  // namespace cfgprof
