#include "collect/branch_stack.h"

namespace cfgprof {

void add_branch_sample(const Source& source, const SampleRecord& sample, Aggregator& aggregator) {
  const std::optional<Aggregator::Kept> kept = aggregator.add_sample(source, sample, std::nullopt);
  if (!kept || sample.branches.empty()) return;
  const double weight = static_cast<double>(sample.period) / static_cast<double>(sample.branches.size());
  kept->rows.begin_trace();
  std::optional<CodeLocation> newer;
  for (const BranchEntry& entry : sample.branches) {
    const std::optional<CodeLocation> from = aggregator.locate(kept->process, entry.from, sample.context);
    const std::optional<CodeLocation> to = aggregator.locate(kept->process, entry.to, sample.context);
    if (from && to) {
      kept->rows.count_branch(*from, *to, weight, entry.mispredicted());
    } else {
      ++aggregator.totals().dropped_branches["no-mapping"];
    }
    if (to && newer && to->module == newer->module && to->offset <= newer->offset) {
      kept->rows.count_range(to->module, to->offset, newer->offset, weight);
    }
    newer = from;
  }
}

}  // namespace cfgprof
