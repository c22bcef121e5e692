#pragma once

#include "storage/clickhouse/client.h"
#include "storage/ship/spool.h"

namespace cfgprof {

/// Packs all queued flushes into shipments.
Result<> pack_flushes(Spool& spool);

/// Takes some builds off the upload queue, and uploads those whose code the server lacks. With no `client` it only
/// takes them off. False if the queue was empty.
Result<bool> upload_pending_code(Spool& spool, ClickHouseClient* client);

}  // namespace cfgprof
