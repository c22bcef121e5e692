#include "storage/rows/evidence_sum.h"

#include "base/parallel.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxWaitingBytes = std::size_t{16} << 20;
constexpr std::size_t kMinBytesForThreads = std::size_t{1} << 20;
constexpr std::size_t kMaxLanes = 4;
// Blobs go to the lanes in turn, not to whichever is idle, so that weights are rounded the same way every time.
constexpr std::size_t kBytesPerTurn = std::size_t{1} << 19;

}  // namespace

Result<> EvidenceSum::add(const Source& source, const RowSet& set, ByteView packed) {
  SetSum& set_sum = sums_[{source, set}];
  const std::size_t lane = std::min(set_sum.bytes / kBytesPerTurn % kMaxLanes, set_sum.lanes.size());
  if (lane == set_sum.lanes.size()) set_sum.lanes.push_back({.sum = PackedRowSum(set, only_)});
  set_sum.lanes[lane].waiting.emplace_back(packed.begin(), packed.end());
  set_sum.bytes += packed.size();
  waiting_bytes_ += packed.size();
  return waiting_bytes_ < kMaxWaitingBytes ? Result<>() : add_waiting();
}

void EvidenceSum::Lane::add_waiting() {
  for (const Bytes& packed : std::exchange(waiting, {})) {
    if (status) status = sum.add(packed);
  }
}

Result<> EvidenceSum::add_waiting() {
  std::vector<Lane*> lanes;
  for (auto& [key, set_sum] : sums_) {
    for (Lane& lane : set_sum.lanes) {
      if (!lane.waiting.empty()) lanes.push_back(&lane);
    }
  }
  if (std::exchange(waiting_bytes_, 0) >= kMinBytesForThreads) {
    parallel_for(lanes.size(), [&](std::size_t i) { lanes[i]->add_waiting(); });
  } else {
    for (Lane* lane : lanes) lane->add_waiting();
  }
  for (const Lane* lane : lanes) RETURN_IF_ERROR(lane->status);
  return {};
}

Result<std::vector<EvidenceGroup>> EvidenceSum::finish() {
  RETURN_IF_ERROR(add_waiting());
  std::vector<EvidenceGroup> groups;
  for (auto& [key, set_sum] : sums_) {
    const Source& source = key.first;
    if (groups.empty() || groups.back().source != source) groups.push_back({.source = source});
    PackedRowSum& sum = set_sum.lanes.front().sum;
    for (Lane& lane : std::span(set_sum.lanes).subspan(1)) sum.add(std::move(lane.sum));
    sum.append_to(groups.back());
  }
  return groups;
}

}  // namespace cfgprof
