#include "storage/ship/spool_summary.h"

#include "storage/ship/shipper.h"
#include "storage/sqlite/schema.h"

namespace cfgprof {

Result<std::optional<SpoolSummary>> summarise_spool(const std::string& database) {
  ASSIGN_OR_RETURN(Connection file, open_for_reading(database));
  ASSIGN_OR_RETURN(const std::int64_t switched_on, file.integer("SELECT count(*) FROM shipping WHERE NOT paused"));
  ASSIGN_OR_RETURN(const SpoolState state, spool_state(database));
  if (switched_on == 0 && !state.oldest && state.lost_samples == 0) return std::nullopt;
  const Timestamp now = std::chrono::system_clock::now();
  return SpoolSummary{.lag = std::max(now - state.oldest.value_or(now), Nanoseconds()),
                      .bytes = state.bytes,
                      .lost_samples = state.lost_samples};
}

}  // namespace cfgprof
