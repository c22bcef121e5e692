#include "collect/lookahead/weights/program_weighers.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Beyond this, the one that was used least recently is forgotten.
constexpr std::size_t kMaxWeighers = 256;
constexpr std::uint64_t kTicksToStandAlone = 100;

}  // namespace

ProgramWeighers::Entry& ProgramWeighers::use(const Key& key) {
  if (weighers_.size() == kMaxWeighers && !weighers_.contains(key))
    weighers_.erase(std::ranges::min_element(weighers_, {}, [](const auto& each) { return each.second.last_use; }));
  Entry& entry = weighers_[key];
  ++entry.ticks;
  entry.last_use = ++uses_;
  return entry;
}

TraceWeight ProgramWeighers::weigh(pid_t pid, const std::string& command, const TraceFacts& facts) {
  Entry& own = use({pid, command});
  const TraceWeight weight = own.weigher.weigh(facts);
  return own.ticks > kTicksToStandAlone ? weight : use({0, command}).weigher.weigh(facts);
}

}  // namespace cfgprof
