#pragma once

#include <functional>
#include <map>

#include "collect/aggregate/batch_sink.h"

namespace cfgprof::test {

/// A sink that keeps all batches in memory.
class MemorySink final : public BatchSink {
 public:
  void file_sampled(std::shared_ptr<const MappedFile> /*file*/) override {}
  void submit(CollectedBatch batch) override {
    totals += batch.batch.totals;
    batches.push_back(std::move(batch));
    if (on_batch) on_batch();
  }
  [[nodiscard]] Nanoseconds helper_cpu_time() const override { return helper_cpu; }

  /// The samples of all batches, summed under the names that `name_of` gives.
  [[nodiscard]] std::map<std::string, Tally> samples(
      const std::function<std::string(const MappedFile&, FileOffset)>& name_of,
      std::optional<SourceKind> only = {}) const {
    std::map<std::string, Tally> sums;
    for (const CollectedBatch& each : batches) {
      for (const EvidenceGroup& group : each.batch.evidence.groups) {
        if (only && group.source.kind != *only) continue;
        for (const TickRow& tick : group.ticks) {
          if (tick.role != TickRole::Sample) continue;
          sums[name_of(*each.files.at(index_of(tick.at.module)), tick.at.offset)] += tick.tally;
        }
      }
    }
    return sums;
  }

  std::vector<CollectedBatch> batches;
  CollectionTotals totals;
  Nanoseconds helper_cpu{};
  std::function<void()> on_batch;
};

}  // namespace cfgprof::test
