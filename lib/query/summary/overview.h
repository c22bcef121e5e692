#pragma once

#include <set>
#include <string>
#include <vector>

#include "query/catalogue/catalogue.h"
#include "query/summary/host_states.h"

namespace cfgprof {

/// A number of samples, and the time or events that they stand for.
struct Sampled {
  std::uint64_t samples = 0;
  double amount = 0;  // see Catalogue::amount_of
};

/// The dashboard's summary of a selection: its time by build and by label, and the health of its hosts.
struct Overview {
  struct Build {
    BuildSummary summary;
    Sampled time;
  };
  struct Label {
    std::string key;
    std::string value;
    Sampled time;
  };

  Sampled time;
  std::optional<TimeRange> window;
  std::vector<SourceKind> sources;
  bool time_is_estimated = false;  // from cycles or other events
  std::vector<Build> builds;       // hottest first
  std::vector<Label> labels;       // by key, then hottest first
  std::vector<JudgedHost> hosts;   // by name
  Timestamp judged_at{};           // the present, or the selection's end if that is earlier
  bool is_database_empty = false;
  Measure measure{};
  std::set<std::string> other_events{};
  std::vector<BuildSummary> replaced_builds{};
};

Result<Overview> overview_of(const Catalogue& catalogue);

}  // namespace cfgprof
