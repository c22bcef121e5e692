#pragma once

#include "model/profile/summary.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

Result<DatabaseSummary> summarise(Connection& database);

}  // namespace cfgprof
