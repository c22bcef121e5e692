#pragma once

#include "storage/clickhouse/client.h"
#include "storage/ship/spool.h"

namespace cfgprof {

/// Puts every flush that waits into a shipment.
Result<> pack_flushes(Spool& spool);

/// Uploads what the server lacks of some of the offered code; with no `client`, nothing. False if none was on offer.
Result<bool> settle_offered_code(Spool& spool, ClickHouseClient* client);

}  // namespace cfgprof
