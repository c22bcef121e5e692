#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/measure.h"
#include "model/module.h"
#include "model/segment.h"
#include "model/source_map.h"
#include "model/time.h"

namespace cfgprof {

struct SampledAddress {
  ElfAddress address{};
  std::uint64_t samples = 0;
  double cost = 0;  // nanoseconds, or else occurrences of the measure's event
};

struct SampledFunction {
  std::string name;
  std::string symbol;  // empty if it has none
  std::vector<SampledAddress> addresses;
  SourceMap source;  // its `position_of` is for each of `addresses`, and its functions' names are demangled
};

struct SampledModule {
  Module module;
  std::vector<LoadSegment> segments;  // empty if its code is not at hand; its addresses are then 0
  std::vector<SampledFunction> functions;
};

/// Where the samples fell, with nothing inferred.
struct TimeProfile {
  std::vector<SampledModule> modules;  // hottest first, but `[kernel]` and `[unsampled]` last
  std::optional<TimeRange> window;
  Measure measure;
};

}  // namespace cfgprof
