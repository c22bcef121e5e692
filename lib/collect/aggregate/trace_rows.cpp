#include "collect/aggregate/trace_rows.h"

#include "collect/aggregate/branch_ends.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

/// Turns one look-ahead trace into branch and range rows.
class TraceWalk {
 public:
  TraceWalk(const SampleRecord& sample, Aggregator& aggregator, Aggregator::Kept kept, double weight)
      : aggregator_(aggregator),
        kept_(kept),
        weight_(weight),
        ends_(sample, kept.process, aggregator, AnonymousBranches::Drop) {}

  void run(const Trace& trace) {
    kept_.rows.begin_trace();
    BranchEnd start = locate(trace.header.first);
    add_end(start, TickRole::TraceStart);
    BranchDrops drops;
    for (const TraceBranch& branch : trace.branches) {
      const BranchEnd from = locate(branch.from);
      add_range(start, from);
      start = locate(branch.to);
      if (const std::optional<BranchDropReason> drop_reason = from.drop_reason ? from.drop_reason : start.drop_reason) {
        drops.note(*drop_reason);
      } else {
        kept_.rows.count_branch({from.module, from.offset}, {start.module, start.offset}, weight_, false);
      }
    }
    const BranchEnd last = locate(trace.header.last);
    add_range(start, last);
    add_end(last, TickRole::TraceEnd);
    drops.add_to(aggregator_.totals().dropped_branches);
  }

 private:
  BranchEnd locate(std::uint64_t address) { return ends_.locate(RuntimeAddress{address}); }

  void add_range(const BranchEnd& start, const BranchEnd& end) {
    if (start.drop_reason || end.drop_reason || start.module != end.module || start.offset > end.offset) return;
    kept_.rows.count_range(start.module, start.offset, end.offset, weight_);
  }

  void add_end(const BranchEnd& end, TickRole role) {
    if (end.drop_reason) return;
    kept_.rows.add(
        TickRow{.at = {end.module, end.offset}, .role = role, .tally = {.count = 1, .traces = 1, .weight = weight_}});
  }

  Aggregator& aggregator_;
  Aggregator::Kept kept_;
  double weight_;
  BranchEndLocator ends_;
};

}  // namespace

void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, double nanoseconds,
               Aggregator& aggregator) {
  const std::optional<Aggregator::Kept> kept = aggregator.add_sample(source, sample, condition_flags_of(sample));
  if (!kept) return;
  TraceWalk(sample, aggregator, *kept, static_cast<double>(sample.period) / nanoseconds).run(trace);
}

}  // namespace cfgprof
