#include "query/function/profile_browser.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/parallel.h"
#include "query/function/function_report.h"
#include "query/names/inlined_copies.h"
#include "query/timeline/timeline.h"

namespace cfgprof {
namespace {

constexpr std::size_t kOpenBuilds = 16;
constexpr std::size_t kRound = 64;
constexpr std::size_t kSimulated = 5;

Failure not_found(std::string message) { return Failure(Error{std::move(message), ENOENT}); }

/// Functions that wait their turn, each only once.
class Waiting {
 public:
  void add(const FunctionName& function) {
    if (function.address && seen_.insert(key_of(function)).second) {
      queue_.push_back(function);
    }
  }

  void add_callees(const FunctionProfile& function, bool only_seen) {
    for (const CallProfile& call : function.calls) {
      for (const CallTarget& target : call.targets) {
        if (!only_seen || target.observed > 0) add(target.function);
      }
    }
  }

  std::vector<FunctionName> take(std::size_t most) {
    const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(std::min(most, queue_.size()));
    std::vector<FunctionName> taken(queue_.begin(), end);
    queue_.erase(queue_.begin(), end);
    return taken;
  }

  [[nodiscard]] std::size_t size() const { return queue_.size(); }

 private:
  std::deque<FunctionName> queue_;
  std::set<FunctionKey> seen_;
};

}  // namespace

struct ProfileBrowser::OpenBuild {
  OpenBuild(const Catalogue& catalogue, BuildProfile loaded, CalleeNames& callees, SimulatedCpu recorded)
      : profile(std::move(loaded)), details(catalogue, profile, callees), cpu(std::move(recorded)) {}

  [[nodiscard]] Result<ExploredFunction> analyse(ElfAddress address, double infrequent_share) const {
    const std::optional<FunctionId> function = profile.program().function_at(address);
    if (!function) return not_found("its binary has no function at that address");
    ASSIGN_OR_RETURN(FunctionReport report, report_function(profile, *function, infrequent_share));
    return ExploredFunction{.context = std::move(report.context), .function = std::move(report.function)};
  }

  /// Unlike `analyse`, for one thread at a time.
  void complete(ExploredFunction& explored, bool simulated) {
    details.add_to(explored.function);
    explored.why_no_source = details.why_no_source();
    if (!simulated) return;
    Result<Timeline> timeline = simulate_timeline(explored.function, std::nullopt, cpu);
    if (timeline) {
      explored.timeline = std::move(*timeline);
    } else {
      explored.why_no_timeline = timeline.error().message;
    }
  }

  BuildProfile profile;
  FunctionDetails details;
  SimulatedCpu cpu;
};

ProfileBrowser::Build ProfileBrowser::load(const std::string& key) {
  for (const StoredBuild& stored : catalogue_->builds()) {
    const Module& module = stored.summary.module;
    if (build_key(module) != key) continue;
    ASSIGN_OR_RETURN(Program program, named_program(*catalogue_, stored));
    ASSIGN_OR_RETURN(BuildProfile profile, BuildProfile::load(*catalogue_, stored, std::move(program)));
    ASSIGN_OR_RETURN(const CpuModel cpu,
                     catalogue_->reader().cpu_model(catalogue_->query().selection, module.identity));
    return std::make_shared<OpenBuild>(*catalogue_, std::move(profile), callees_, cpu_to_simulate(std::nullopt, cpu));
  }
  return not_found("its binary is not in the selection");
}

ProfileBrowser::Build ProfileBrowser::build(const std::string& key) {
  const auto found = std::ranges::find(open_, key, &decltype(open_)::value_type::first);
  Build wanted = found == open_.end() ? load(key) : found->second;
  if (found != open_.end()) open_.erase(found);
  open_.emplace_front(key, wanted);
  if (open_.size() > kOpenBuilds) open_.pop_back();
  return wanted;
}

std::vector<Result<ExploredFunction>> ProfileBrowser::explore_all(std::span<const Wanted> wanted) {
  std::map<std::string, std::vector<std::size_t>> by_build;
  for (std::size_t i = 0; i < wanted.size(); ++i) by_build[wanted[i].key.build].push_back(i);

  // One build at a time: they share the database's connection, and each locks it only against its own threads.
  std::vector<Result<ExploredFunction>> explored(wanted.size());
  for (const auto& group : by_build) {
    const std::vector<std::size_t>& places = group.second;
    const Build open = build(group.first);
    if (!open) {
      for (const std::size_t place : places) explored[place] = Failure(open.error());
      continue;
    }
    parallel_for(places.size(), [&](std::size_t i) {
      explored[places[i]] = (*open)->analyse(wanted[places[i]].key.address, infrequent_share_);
    });
    for (const std::size_t place : places) {
      if (explored[place]) (*open)->complete(*explored[place], wanted[place].simulated);
    }
  }
  return explored;
}

Result<ExploredFunction> ProfileBrowser::explore(const FunctionKey& key) {
  return std::move(explore_all(std::array{Wanted{key, true}}).front());
}

void ProfileBrowser::tour(const FunctionName& first, std::span<const HotFunction> ranked, const Render& render,
                          const Keep& keep, const Progress& progress) {
  std::set<FunctionKey> simulated{key_of(first)};
  for (const HotFunction& hot : ranked.first(std::min(ranked.size(), kSimulated))) {
    if (hot.address) simulated.insert(function_key(hot.binary, *hot.address));
  }
  Waiting waiting;
  waiting.add(first);
  for (std::size_t done = 0; waiting.size() > 0;) {
    progress("drawing functions", done, done + waiting.size());
    const std::vector<FunctionName> round = waiting.take(kRound);
    std::vector<Wanted> wanted;
    wanted.reserve(round.size());
    for (const FunctionName& each : round) wanted.push_back({key_of(each), simulated.contains(key_of(each))});
    const std::vector<Result<ExploredFunction>> explored = explore_all(wanted);

    std::vector<Result<std::string>> rendered(round.size());
    parallel_for(round.size(), [&](std::size_t i) { rendered[i] = explored[i].map(render); });
    for (std::size_t i = 0; i < round.size(); ++i) {
      if (!keep(round[i], std::move(rendered[i]))) return;
      if (explored[i]) waiting.add_callees(explored[i]->function, done > 0);
    }
    if (done == 0) {
      for (const HotFunction& hot : ranked) waiting.add({hot.binary, hot.name, hot.address});
    }
    done += round.size();
  }
}

}  // namespace cfgprof
