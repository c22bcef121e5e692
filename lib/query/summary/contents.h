#pragma once

#include <string>
#include <vector>

#include "query/catalogue/catalogue.h"

namespace cfgprof {

// What a database contains, for `list` and `status`. Unlike other queries, these cover every event and every run.

struct BuildList {
  std::vector<BuildSummary> builds;  // hottest first
  Measure measure;                   // of their shares; the sample counts cover every event
};

/// Lists the selected builds. Those without samples are included unless the query narrows times, labels or the event.
Result<BuildList> list_builds(Query query);

Result<std::vector<LabelSummary>> list_labels(Query query);

/// Fills `status.database` and `status.spool`.
Result<> add_database_status(Status& status, const std::string& database);

}  // namespace cfgprof
