#include "collect/aggregate/trace_rows.h"

#include <cmath>
#include <utility>

#include "collect/aggregate/branch_ends.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

/// Whether the interpreter gave up. The weights allow for the other ends, so only these leave a reader in doubt.
bool ended_early(const TraceHeader& header) {
  return header.end != kEndLength && header.end != kEndTime && header.end != kEndBuffersFull &&
         header.end != kEndSystemCall;
}

}  // namespace

std::vector<TracedRun> runs_of(const Trace& trace) {
  // A trace does not say how many instructions each run has, so its bytes stand in for them.
  constexpr double kBytesOfLastInstruction = 4;
  std::vector<TracedRun> runs;
  runs.reserve(trace.branches.size() + 1);
  double bytes = 0;
  const auto add = [&](std::uint64_t first, std::uint64_t last) {
    const double own = static_cast<double>(last > first ? last - first : 0) + kBytesOfLastInstruction;
    runs.push_back({RuntimeAddress{first}, RuntimeAddress{last}, bytes + (own / 2)});
    bytes += own;
  };
  std::uint64_t first = trace.header.first;
  for (const TraceBranch& branch : trace.branches) add(std::exchange(first, branch.to), branch.from);
  add(first, trace.header.last);
  for (TracedRun& run : runs) run.place /= bytes;
  return runs;
}

void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, TraceWeight weight,
               std::span<const std::uint8_t> mispredictions, Aggregator& aggregator) {
  if (!aggregator.add_sample(source, sample, condition_flags_of(sample))) return;
  const Process& process = aggregator.process_of(sample);
  RowAccumulator& rows = aggregator.rows_of(source, process);
  BranchEndLocator ends(sample, process, aggregator, AnonymousBranches::Drop);
  rows.begin_trace();
  std::optional<BranchEnd> from;
  std::size_t runs = 0;
  for (const TracedRun& run : runs_of(trace)) {
    const double executions = std::lerp(weight.first, weight.last, run.place);
    const BranchEnd first = ends.locate(run.first);
    if (from && (from->drop_reason || first.drop_reason)) {
      aggregator.drop_part(from->drop_reason ? *from->drop_reason : *first.drop_reason);
    } else if (from) {
      // A jump that falls through gets the weight of a run that goes on past it, so one that is taken does too.
      rows.count_branch({from->module, from->offset}, {first.module, first.offset}, executions,
                        mispredictions[runs - 1]);
    }
    const BranchEnd last = ends.locate(run.last);
    if (!first.drop_reason && !last.drop_reason && first.module == last.module && first.offset <= last.offset)
      rows.count_range(first.module, first.offset, last.offset, executions);
    from = last;
    ++runs;
  }
  if (ended_early(trace.header) && from && !from->drop_reason) {
    rows.add(TickRow{.at = {from->module, from->offset},
                     .role = TickRole::TraceEnd,
                     .tally = {.count = 1, .traces = 1, .weight = weight.last}});
  }
}

}  // namespace cfgprof
