#include "storage/rows/evidence_sum.h"

#include "base/parallel.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxWaitingBytes = std::size_t{16} << 20;
constexpr std::size_t kMinBytesForThreads = std::size_t{1} << 20;
/// Lanes take turns by size, not by who is free, so that weights are rounded alike in every run.
constexpr std::size_t kBytesInATurn = std::size_t{1} << 19;

}  // namespace

Result<> EvidenceSum::add(const Source& source, ModuleIndex module, ModuleIndex other_module, const std::string& kind,
                          ByteView packed) {
  Part& part = parts_[{source, module, other_module, kind}];
  const std::size_t lane = std::min(part.bytes / kBytesInATurn % lanes_, part.lanes.size());
  if (lane == part.lanes.size()) part.lanes.push_back({.sum = PackedRowSum(kind, only_)});
  part.lanes[lane].waiting.emplace_back(packed.begin(), packed.end());
  part.bytes += packed.size();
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
  for (auto& [key, part] : parts_) {
    for (Lane& lane : part.lanes) {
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
  for (auto& [key, part] : parts_) {
    const auto& [source, module, other_module, kind] = key;
    if (groups.empty() || groups.back().source != source) groups.push_back({.source = source});
    PackedRowSum& sum = part.lanes.front().sum;
    for (Lane& lane : std::span(part.lanes).subspan(1)) sum.add(std::move(lane.sum));
    sum.append_to(groups.back(), module, other_module);
  }
  return groups;
}

}  // namespace cfgprof
