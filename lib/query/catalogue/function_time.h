#pragma once

#include <map>
#include <span>

#include "analysis/recover/program.h"
#include "binary/debug/debug_info.h"
#include "model/profile/stacks/time_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

// Attributes one build's samples to its functions and addresses. Each `evidence` is that of a single build.

/// Calls `visit(source, tick)` for each row of samples, skipping the rows that mark the start or end of a trace.
template <typename Visit>
void for_each_sample_row(const Evidence& evidence, const Visit& visit) {
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      if (tick.role == TickRole::Sample) visit(group.source, tick);
    }
  }
}

/// The name shown for a module's samples that are in no known function, such as "[kernel]" or "[unknown code]".
std::string_view placeholder_name(const Module& module);

/// Sorts the ranges, and joins those that touch.
CodePart part_of(const StoredBuild& build, std::vector<FileRange> ranges);
/// The file ranges of these functions, including their cold parts.
CodePart code_of(const StoredBuild& build, const Program& program, std::span<const FunctionId> functions);

struct TimeSpent {
  std::uint64_t samples = 0;
  double share = 0;
};

/// The empty key holds the samples that are in no function.
using TimeByFunction = std::map<std::optional<FunctionId>, TimeSpent>;
TimeByFunction time_by_function(const Catalogue& catalogue, const Evidence& evidence, const Program& program);
/// Reads only the samples of these functions, which is quicker than reading the whole build's.
Result<TimeByFunction> time_of_functions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                         std::span<const FunctionId> functions);

/// The samples and their cost at each address, summed over sources. Samples outside the segments count at address 0.
std::vector<SampledAddress> sampled_addresses(const Catalogue& catalogue, const Evidence& evidence,
                                              std::span<const LoadSegment> segments);

/// Where the addresses are in the source; `position_of` is parallel to them.
SourceMap source_of(DebugInfo& debug, std::span<const SampledAddress> addresses);

}  // namespace cfgprof
