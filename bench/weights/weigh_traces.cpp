// Lets bench/fit-weights weigh recorded traces with the collector's own code, under other constants.

#include <cstddef>

#include "trace_numbers.h"

extern "C" void weigh_traces(const cfgprof::WeightModel* model, const cfgprof::TraceNumbers* traces, std::size_t count,
                             cfgprof::TraceWeight* weights) {
  cfgprof::TraceWeigher weigher(*model);
  for (std::size_t index = 0; index < count; ++index) weights[index] = weigher.weigh(facts_of(traces[index]));
}
