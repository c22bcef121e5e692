#pragma once

#include "pipeline/catalogue.h"

namespace cfgprof {

struct CpuTime {
  std::uint64_t samples = 0;
  double seconds = 0;
};

/// What a selection holds, and how its collectors fared.
struct Overview {
  struct Build {
    BuildSummary summary;
    CpuTime time;
  };
  struct Label {
    std::string key;
    std::string value;
    CpuTime time;  // in all binaries
  };

  CpuTime time;
  std::optional<TimeRange> window;
  std::vector<SourceKind> sources;
  bool time_is_estimated = false;  // from cycles or other events
  std::vector<Build> builds;       // hottest first
  std::vector<Label> labels;       // by key, then hottest first
  std::vector<HostHealth> hosts;   // by name
};

Result<Overview> overview_of(const Catalogue& catalogue);

}  // namespace cfgprof
