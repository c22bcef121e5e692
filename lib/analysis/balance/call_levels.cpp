#include "analysis/balance/call_levels.h"

#include <algorithm>
#include <set>
#include <utility>

namespace cfgprof {
namespace {

/// Keeps callers above their callees while calls are added.
class Levels {
 public:
  explicit Levels(std::uint32_t functions) : levels_(functions), callers_(functions) {}

  /// Leaves out a call that would close a cycle.
  void add(std::uint32_t caller, std::uint32_t callee) {
    if (caller == callee || !tried_.emplace(caller, callee).second) return;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> raised;  // each with its level before
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pending = {{caller, levels_[callee] + 1}};
    for (std::size_t next = 0; next < pending.size(); ++next) {
      const auto [function, least] = pending[next];
      if (levels_[function] >= least) continue;
      if (function == callee) {
        for (; !raised.empty(); raised.pop_back()) levels_[raised.back().first] = raised.back().second;
        return;
      }
      raised.emplace_back(function, std::exchange(levels_[function], least));
      for (const std::uint32_t above : callers_[function]) pending.emplace_back(above, least + 1);
    }
    callers_[callee].push_back(caller);
  }

  std::vector<std::uint32_t> take() && { return std::move(levels_); }

 private:
  std::vector<std::uint32_t> levels_;
  std::vector<std::vector<std::uint32_t>> callers_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> tried_;
};

}  // namespace

std::vector<std::uint32_t> call_levels(std::uint32_t functions, std::vector<WeightedCall> calls) {
  std::ranges::stable_sort(calls, std::greater(), &WeightedCall::weight);
  Levels levels(functions);
  for (const WeightedCall& call : calls) levels.add(call.caller, call.callee);
  return std::move(levels).take();
}

}  // namespace cfgprof
