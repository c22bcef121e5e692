#pragma once

#include <string>

#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// A new run that samples this machine, with its facts.
Result<RunName> new_live_run(std::string program);

}  // namespace cfgprof
