#pragma once

#include "model/summary.h"
#include "store/connection.h"

namespace cfgprof {

Result<DatabaseSummary> summarise(Connection& database);

}  // namespace cfgprof
