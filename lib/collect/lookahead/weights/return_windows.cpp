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
double ReturnWindows::balance(double slowdown, double period, double shortest) {
  const double prior = kPriorTicks * period;
  double io_calls = 0;
  for (auto& [key, site] : sites_) {
    double calls = 0;
    for (const auto& [from, time] : site.inflow) calls += time / std::max(window_of(from), shortest);
    const double arrivals = site.arrivals / slowdown;
    const double most_calls = (site.time + prior) / shortest;
    site.arrival_factor = arrivals > 0 ? std::clamp((most_calls - calls) / arrivals, kMinArrivalFactor, 1.0) : 1;
    // Without that factor, which would hide an error that the whole program shares.
    if (site.sightings > 0) io_calls += (calls + arrivals) * site.io_calls / site.sightings;
    calls += arrivals * site.arrival_factor;
    site.window = std::max((site.time + prior) / (calls + (prior / shortest)), shortest);
  }
  return io_calls;
}

}  // namespace cfgprof
