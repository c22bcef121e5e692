#pragma once

#include "collect/aggregator.h"

namespace cfgprof {

/// Adds a hardware sample, live or from a recording: its tick, weighing `sample.period`, and the taken branches of its
/// stack with the ranges between them. Bogus parts are counted in `dropped_branches`, and the rest is kept.
void add_branch_sample(const Source& source, const SampleRecord& sample, Aggregator& aggregator);

}  // namespace cfgprof
