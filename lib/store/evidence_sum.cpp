#include "store/evidence_sum.h"

#include "base/parallel.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMostWaitingBytes = std::size_t{16} << 20;
constexpr std::size_t kLeastBytesForThreads = std::size_t{1} << 20;

}  // namespace

Result<> EvidenceSum::add(const Source& source, ModuleIndex module, ModuleIndex other_module, const std::string& kind,
                          ByteView packed) {
  Part& part = parts_.try_emplace({source, module, other_module, kind}, PackedRowSum(kind, only_)).first->second;
  part.waiting.emplace_back(packed.begin(), packed.end());
  waiting_bytes_ += packed.size();
  return waiting_bytes_ < kMostWaitingBytes ? Result<>() : add_waiting();
}

void EvidenceSum::Part::add_waiting() {
  for (const Bytes& packed : std::exchange(waiting, {})) {
    if (status) status = sum.add(packed);
  }
}

Result<> EvidenceSum::add_waiting() {
  std::vector<Part*> parts;
  for (auto& [key, part] : parts_) {
    if (!part.waiting.empty()) parts.push_back(&part);
  }
  if (std::exchange(waiting_bytes_, 0) >= kLeastBytesForThreads) {
    parallel_for(parts.size(), [&](std::size_t i) { parts[i]->add_waiting(); });
  } else {
    for (Part* part : parts) part->add_waiting();
  }
  for (const Part* part : parts) RETURN_IF_ERROR(part->status);
  return {};
}

Result<std::vector<EvidenceGroup>> EvidenceSum::finish() {
  RETURN_IF_ERROR(add_waiting());
  std::vector<EvidenceGroup> groups;
  for (auto& [key, part] : parts_) {
    const auto& [source, module, other_module, kind] = key;
    if (groups.empty() || groups.back().source != source) groups.push_back({.source = source});
    part.sum.append_to(groups.back(), module, other_module);
  }
  return groups;
}

}  // namespace cfgprof
