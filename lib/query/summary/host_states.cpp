#include "query/summary/host_states.h"

#include <algorithm>
#include <map>

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

/// A host that has been silent for longer has probably been retired.
constexpr std::chrono::days kMissedFor{7};
/// Drops and cost are judged over this much time, so that a healthy month does not hide a bad hour.
constexpr Nanoseconds kJudgedTime = 30min;
constexpr double kMaxDroppedShare = 0.05;

// The defaults of a daemon that ships, for one that did not store its settings.
constexpr double kDefaultBudget = 0.01;
constexpr Nanoseconds kDefaultMaxDelay = 10min;

/// One report may be missed, and clocks may differ.
Nanoseconds patience_with(const HostHealth& host) {
  constexpr Nanoseconds kLongestDelay = 2h;  // that the settings allow
  return 2 * (host.max_delay > 0s ? std::min(host.max_delay, kLongestDelay) : kDefaultMaxDelay) + 1min;
}

bool is_dropping(const HostHealth& host) {
  return static_cast<double>(host.dropped) > kMaxDroppedShare * static_cast<double>(host.kept + host.dropped);
}

/// As the alert CfgprofOverBudget does, this leaves out hosts that are nearly idle, and allows for idling.
bool is_over_budget(const HostHealth& host) {
  constexpr double kMinBusyCpus = 0.1;
  constexpr double kIdleCpus = 0.0002;
  constexpr Nanoseconds kStartUp = 1s;
  const Nanoseconds elapsed = host.seen.end - host.seen.start;
  const double budget = host.budget > 0 ? host.budget : kDefaultBudget;
  return host.profiled_cpu > kMinBusyCpus * elapsed &&
         host.added_cpu > budget * host.profiled_cpu + kIdleCpus * elapsed + kStartUp;
}

void add_sums(HostHealth& sums, const HostHealth& more) {
  sums.host = more.host;
  sums.seen.end = std::max(sums.seen.end, more.seen.end);
  sums.kept += more.kept;
  sums.dropped += more.dropped;
  sums.profiled_cpu += more.profiled_cpu;
  sums.added_cpu += more.added_cpu;
}

}  // namespace

Result<std::vector<JudgedHost>> judge_hosts(EvidenceReader& database, const Selection& selection, Timestamp now) {
  ASSIGN_OR_RETURN(const std::vector<HostHealth> selected, database.health(selection));
  ASSIGN_OR_RETURN(const std::vector<HostHealth> week, database.health({now - kMissedFor, selection.until}));
  Nanoseconds judged = kJudgedTime;  // or longer, so that it holds a report of every host that is not silent
  for (const HostHealth& each : week) judged = std::max(judged, patience_with(each));
  ASSIGN_OR_RETURN(const std::vector<HostHealth> lately, database.health({now - judged, selection.until}));

  std::map<std::string, JudgedHost> hosts;
  for (const HostHealth& each : selected) {
    add_sums(hosts[each.host].sums, each);
    if (each.is_daemon) hosts[each.host].state = HostState::Silent;  // unless it was heard in the week
  }
  // The later sums have the later settings, so they decide.
  for (const std::vector<HostHealth>* sums : {&week, &lately}) {
    for (const HostHealth& each : *sums) {
      if (!each.is_daemon) continue;
      JudgedHost& host = hosts[each.host];
      add_sums(host.sums, {.host = each.host, .seen = each.seen});
      host.state = now - each.seen.end > patience_with(each) ? HostState::Silent : HostState::Ok;
      if (sums != &lately || host.state != HostState::Ok) continue;
      if (is_over_budget(each)) host.state = HostState::OverBudget;
      if (is_dropping(each)) host.state = HostState::Dropping;
    }
  }
  std::vector<JudgedHost> collectors;
  collectors.reserve(hosts.size());
  for (auto& [name, host] : hosts) collectors.push_back(std::move(host));
  return collectors;
}

}  // namespace cfgprof
