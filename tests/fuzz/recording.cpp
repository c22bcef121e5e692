// Any bytes as a perf.data file, from its header to rows of evidence.

#include "collect/aggregate/aggregator.h"
#include "collect/replay/replay.h"
#include "input.h"

namespace cfgprof::test {
namespace {

/// Those of the recording's samples that the batch accounts for.
std::uint64_t samples_in(const Batch& batch) {
  std::uint64_t samples = batch.totals.kept;
  for (const auto& [reason, count] : batch.totals.dropped) samples += reason == name_of(DropReason::Lost) ? 0 : count;
  return samples;
}

void import_bytes(ByteView bytes) {
  Result<DataReader> reader = DataReader::open(file_holding(bytes));
  if (!reader) return;
  std::vector<Batch> batches;
  Result<Replayed> replayed = replay(*reader, {.max_rows = 8, .overflow = [&](Batch batch) -> Result<> {
                                                 batches.push_back(std::move(batch));
                                                 return {};
                                               }});
  if (!replayed) {
    require(replayed.error().message.find("offset") != std::string::npos, "an error gives its offset");
    return;
  }
  batches.push_back(std::move(replayed->last_batch));
  std::uint64_t samples = 0;
  for (const Batch& batch : batches) {
    samples += samples_in(batch);
    for (const EvidenceGroup& group : batch.evidence.groups) {
      require(replayed->sources.contains(group.source), "every source is settled");
      for (const RangeRow& range : group.ranges) require(range.start <= range.end, "a range runs forward");
      for (const BranchRow& branch : group.branches) {
        require(index_of(std::max(branch.from.module, branch.to.module)) < replayed->modules.size(),
                "a branch's modules are listed");
      }
    }
  }
  require(samples == replayed->samples, "each sample is kept or dropped");
}

}  // namespace
}  // namespace cfgprof::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cfgprof::test::import_bytes({data, size});
  return 0;
}
