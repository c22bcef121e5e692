#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/code/module.h"
#include "model/code/segment.h"
#include "model/code/source_map.h"
#include "model/evidence/measure.h"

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
  SourceMap source;  // `position_of` is parallel to `addresses`; function names are demangled
};

struct SampledModule {
  Module module;
  std::vector<LoadSegment> segments;  // empty if its code is not available; its addresses are then 0
  std::vector<SampledFunction> functions;
};

/// The sampled time at each address, with nothing inferred.
struct TimeProfile {
  std::vector<SampledModule> modules;  // hottest first, but `[kernel]` and `[unsampled]` last
  std::optional<TimeRange> window;
  Measure measure;
};

}  // namespace cfgprof
