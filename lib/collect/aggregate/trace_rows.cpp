#include "collect/aggregate/trace_rows.h"

#include "collect/aggregate/branch_ends.h"
#include "collect/perf/attr.h"

namespace cfgprof {

void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, double nanoseconds,
               Aggregator& aggregator) {
  if (!aggregator.add_sample(source, sample, condition_flags_of(sample))) return;
  const Process& process = aggregator.process_of(sample);
  RowAccumulator& rows = aggregator.rows_of(source, process);
  const double weight = static_cast<double>(sample.period) / nanoseconds;
  const auto add_range = [&](const BranchEnd& start, const BranchEnd& end) {
    if (start.drop_reason || end.drop_reason || start.module != end.module || start.offset > end.offset) return;
    rows.count_range(start.module, start.offset, end.offset, weight);
  };
  const auto add_end = [&](const BranchEnd& end, TickRole role) {
    if (end.drop_reason) return;
    rows.add(
        TickRow{.at = {end.module, end.offset}, .role = role, .tally = {.count = 1, .traces = 1, .weight = weight}});
  };

  BranchEndLocator ends(sample, process, aggregator, AnonymousBranches::Drop);
  rows.begin_trace();
  BranchEnd start = ends.locate(RuntimeAddress{trace.header.first});
  add_end(start, TickRole::TraceStart);
  for (const TraceBranch& branch : trace.branches) {
    const BranchEnd from = ends.locate(RuntimeAddress{branch.from});
    add_range(start, from);
    start = ends.locate(RuntimeAddress{branch.to});
    if (const std::optional<BranchDropReason> reason = from.drop_reason ? from.drop_reason : start.drop_reason) {
      aggregator.drop_part(*reason);
    } else {
      rows.count_branch({from.module, from.offset}, {start.module, start.offset}, weight, false);
    }
  }
  const BranchEnd last = ends.locate(RuntimeAddress{trace.header.last});
  add_range(start, last);
  add_end(last, TickRole::TraceEnd);
}

}  // namespace cfgprof
