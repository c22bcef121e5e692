#include "collect/lookahead/weights/return_windows.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Further sites get the shortest window. A program's busy ones are far fewer.
constexpr std::size_t kMaxSites = 64;
constexpr std::size_t kMaxInflows = 16;
/// The prior, as this many ticks at the shortest window.
constexpr double kPriorTicks = 3;
constexpr double kMinArrivalFactor = 0.25;
/// A site or an inflow is forgotten when it has faded to less than this many nanoseconds and executions.
constexpr double kFaded = 1;

}  // namespace

ReturnWindows::Site* ReturnWindows::find_or_add(SystemCallSite site) {
  return sites_.size() < kMaxSites || sites_.contains(site) ? &sites_[site] : nullptr;
}

void ReturnWindows::add_sighting(SystemCallSite site, double io_calls) {
  Site* seen = find_or_add(site);
  if (seen == nullptr) return;
  ++seen->sightings;
  seen->io_calls += io_calls;
}

void ReturnWindows::add_return(SystemCallSite site, double period, std::optional<SystemCallSite> reached,
                               double share_left) {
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
    site.sightings *= factor;
    site.io_calls *= factor;
    for (auto& [from, time] : site.inflow) time *= factor;
    std::erase_if(site.inflow, [](const auto& each) { return each.second < kFaded; });
  }
  std::erase_if(sites_, [](const auto& each) {
    return each.second.time < kFaded && each.second.arrivals < kFaded && each.second.inflow.empty();
  });
}

double ReturnWindows::window_of(SystemCallSite site) const {
  const auto found = sites_.find(site);
  return found == sites_.end() ? 0 : found->second.window;
}

double ReturnWindows::arrival_factor_of(SystemCallSite site) const {
  const auto found = sites_.find(site);
  return found == sites_.end() ? 1 : found->second.arrival_factor;
}

/// The windows depend on each other. One round of Gauss and Seidel's method for each tick keeps up, since the sums
/// change little from tick to tick.
ReturnWindows::Balance ReturnWindows::balance(double slowdown, double period, WindowLimits limits) {
  const double prior = kPriorTicks * period;
  double io_calls = 0;
  double all_arrivals = 0;
  double all_allowed = 0;
  for (auto& [key, site] : sites_) {
    double from_returns = 0;
    for (const auto& [from, time] : site.inflow) from_returns += time / std::max(window_of(from), limits.shortest);
    const double arrivals = site.arrivals / slowdown;
    const double allowed =
        std::max(((site.time + prior) / limits.shortest) - from_returns, kMinArrivalFactor * arrivals);
    all_arrivals += arrivals;
    all_allowed += allowed;
    site.arrival_factor = allowed < arrivals ? allowed / arrivals : 1;
    const double calls = from_returns + (arrivals * site.arrival_factor);
    site.window =
        std::clamp((site.time + prior) / (calls + (prior / limits.shortest)), limits.shortest, limits.longest);
    // Without the factor, which would hide an error that the whole program shares.
    if (site.sightings > 0) io_calls += (from_returns + arrivals) * site.io_calls / site.sightings;
  }
  return {io_calls, all_allowed > 0 ? all_arrivals / all_allowed : 0};
}

}  // namespace cfgprof
