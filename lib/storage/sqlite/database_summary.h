#pragma once

#include "model/profile/summary.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Sums the rows of `batches` that meet an SQL condition, whose parameters are `values`.
Result<CollectionTotals> sum_batches(Connection& database, std::string_view condition, const SqlValues& values);

/// Implements `EvidenceReader::summary`.
Result<DatabaseSummary> summarise(Connection& database);

}  // namespace cfgprof
