#include "storage/ship/spool_summary.h"

#include <algorithm>

#include "storage/sqlite/schema.h"

namespace cfgprof {

Result<std::optional<SpoolSummary>> summarise_spool(const std::string& database, Timestamp now) {
  ASSIGN_OR_RETURN(Connection file, open_for_reading(database));
  std::optional<SpoolSummary> summary;
  RETURN_IF_ERROR(
      file.each_row("SELECT (SELECT min(first_end) FROM (SELECT first_end FROM outbox UNION ALL "
                    "SELECT end_time FROM unshipped CROSS JOIN windows ON id = time_window)) AS oldest, "
                    "(SELECT sum(bytes) FROM outbox), (SELECT lost FROM shipping) AS lost_samples "
                    "WHERE oldest NOT NULL OR lost_samples > 0 OR EXISTS (SELECT 1 FROM shipping WHERE NOT paused)",
                    {}, [&](const SqlRow& row) {
                      const Timestamp oldest = row.is_null(0) ? now : std::min(row.time(0), now);
                      summary = SpoolSummary{.lag = now - oldest, .bytes = row.count(1), .lost_samples = row.count(2)};
                    }));
  return summary;
}

}  // namespace cfgprof
