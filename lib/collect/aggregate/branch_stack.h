#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collect/aggregate/branch_ends.h"

namespace cfgprof {

/// Adds a hardware sample, live or from a recording: its tick, weighing `sample.period`, and the taken branches of its
/// stack with the ranges between them. Bogus parts are counted in `dropped_branches`, and the rest is kept. So is the
/// sample, unless nothing is left of it.
void add_branch_sample(const Source& source, const SampleRecord& sample, Aggregator& aggregator,
                       AnonymousBranches anonymous = AnonymousBranches::Drop);

/// The drop reason for branch stacks that were recorded with a filter, and so do not give counts. Absent if they do.
std::optional<std::string_view> unusable_stack_reason(std::uint64_t branch_sample_type);

/// One warning for all that was dropped from branch stacks; absent if nothing was.
std::optional<std::string> dropped_branches_warning(const CollectionTotals& totals);

}  // namespace cfgprof
