#pragma once

#include <string>

#include "daemon/network/messages.h"
#include "model/profile/summary.h"

namespace cfgprof {

// Prometheus's text format. docs/reference/production/metrics.md lists the names, which dashboards and alerts hold, so
// none may change.

std::string collector_metrics(const CollectorState& state, bool healthy);
std::string resource_metrics(std::uint64_t database_bytes, Nanoseconds network_cpu);
std::string spool_metrics(const SpoolSummary& spool);
std::string function_metrics(const Ranking& ranking);

}  // namespace cfgprof
