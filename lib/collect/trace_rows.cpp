#include "collect/trace_rows.h"

#include "perf/attr.h"

namespace cfgprof {
namespace {

class TraceWalk {
 public:
  TraceWalk(const SampleRecord& sample, Aggregator& aggregator, Aggregator::Kept kept, double weight)
      : sample_(sample), aggregator_(aggregator), kept_(kept), weight_(weight) {}

  void run(const Trace& trace) {
    kept_.rows.begin_trace();
    std::optional<CodeLocation> start = locate(trace.header.first);
    add_end(start, TickRole::TraceStart);
    std::uint64_t unplaced = 0;
    for (const TraceBranch& branch : trace.branches) {
      const std::optional<CodeLocation> from = locate(branch.from);
      add_range(start, from);
      start = locate(branch.to);
      if (from && start) {
        kept_.rows.count_branch(*from, *start, weight_, false);
      } else {
        ++unplaced;
      }
    }
    const std::optional<CodeLocation> last = locate(trace.header.last);
    add_range(start, last);
    add_end(last, TickRole::TraceEnd);
    if (unplaced > 0) aggregator_.totals().dropped_branches["anonymous-code"] += unplaced;
  }

 private:
  /// Nothing for code that is in no file, whose addresses mean nothing later.
  std::optional<CodeLocation> locate(std::uint64_t raw_address) {
    const RuntimeAddress address{raw_address};
    if (mapping_ == nullptr || !mapping_->range.contains(address)) mapping_ = kept_.process.space->find(address);
    if (mapping_ == nullptr || mapping_->code->kind == ModuleKind::Anonymous) return std::nullopt;
    return aggregator_.locate(*mapping_, address, sample_.context);
  }

  void add_range(const std::optional<CodeLocation>& start, const std::optional<CodeLocation>& end) {
    if (!start || !end || start->module != end->module || start->offset > end->offset) return;
    kept_.rows.count_range(start->module, start->offset, end->offset, weight_);
  }

  void add_end(const std::optional<CodeLocation>& at, TickRole role) {
    if (at) kept_.rows.add(TickRow{.at = *at, .role = role, .tally = {.count = 1, .traces = 1, .weight = weight_}});
  }

  const SampleRecord& sample_;
  Aggregator& aggregator_;
  Aggregator::Kept kept_;
  double weight_;
  const Mapping* mapping_ = nullptr;  // the last one found, which most often holds the next address too
};

}  // namespace

void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, double nanoseconds,
               Aggregator& aggregator) {
  const std::optional<Aggregator::Kept> kept = aggregator.add_sample(source, sample, x86_condition_flags(sample));
  if (!kept) return;
  TraceWalk(sample, aggregator, *kept, static_cast<double>(sample.period) / nanoseconds).run(trace);
}

}  // namespace cfgprof
