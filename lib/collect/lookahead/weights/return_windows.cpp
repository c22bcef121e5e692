#include "collect/lookahead/weights/return_windows.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Further sites get the shortest window. A program's busy ones are far fewer.
constexpr std::size_t kMaxSites = 64;
constexpr std::size_t kMaxInflows = 16;
/// The prior, as this many ticks at the shortest window.
constexpr double kPriorTicks = 3;
/// A site or an inflow is forgotten when it has faded to less than this many nanoseconds and executions.
constexpr double kFaded = 1;

}  // namespace

ReturnWindows::Site* ReturnWindows::find_or_add(SystemCallSite site) {
  return sites_.size() < kMaxSites || sites_.contains(site) ? &sites_[site] : nullptr;
}

void ReturnWindows::add_return(SystemCallSite site, double period, std::optional<SystemCallSite> reached, double share_left) {
  Site* from = find_or_add(site);
  if (from == nullptr) return;
  from->time += period;
  Site* to = reached ? find_or_add(*reached) : nullptr;
  if (to != nullptr && (to->inflow.size() < kMaxInflows || to->inflow.contains(site)))
    to->inflow[site] += period * share_left;
}

void ReturnWindows::add_arrival(SystemCallSite site, double executions) {
  if (Site* to = find_or_add(site)) to->arrivals += executions;
}

void ReturnWindows::fade(double factor) {
  for (auto& [key, site] : sites_) {
    site.time *= factor;
    site.arrivals *= factor;
    for (auto& [from, time] : site.inflow) time *= factor;
    std::erase_if(site.inflow, [](const auto& each) { return each.second < kFaded; });
  }
  std::erase_if(sites_, [](const auto& each) {
    return each.second.time < kFaded && each.second.arrivals < kFaded && each.second.inflow.empty();
  });
}

/// The windows depend on each other. Each call improves one from the others' last estimates, as in Gauss and Seidel's
/// method, which keeps up since the sums change little from tick to tick.
double ReturnWindows::window_of(SystemCallSite site, double period, double shortest) {
  const auto found = sites_.find(site);
  if (found == sites_.end()) return shortest;
  Site& own = found->second;
  double calls = own.arrivals;
  for (const auto& [from, time] : own.inflow) {
    const auto source = sites_.find(from);
    calls += time / std::max(source == sites_.end() ? 0 : source->second.window, shortest);
  }
  const double prior = kPriorTicks * period;
  own.window = std::max((own.time + prior) / (calls + (prior / shortest)), shortest);
  return own.window;
}

}  // namespace cfgprof
