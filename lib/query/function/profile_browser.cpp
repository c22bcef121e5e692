#include "query/function/profile_browser.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/parallel.h"
#include "query/function/function_details.h"
#include "query/timeline/timeline.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxOpenBuilds = 16;
constexpr std::size_t kFunctionsPerBatch = 64;
constexpr std::size_t kMaxRankedWithTimeline = 20;
constexpr double kMinShareForTimeline = 0.01;

Failure not_found(std::string message) { return Failure(Error{std::move(message), ENOENT}); }

/// A queue of functions to render, which ignores those that it has held before, and those outside the selection.
class FunctionQueue {
 public:
  explicit FunctionQueue(const Catalogue& catalogue) {
    for (const StoredBuild& build : catalogue.builds()) builds_.insert(build.summary.module.identity);
  }

  void add(const FunctionName& function) {
    if (!builds_.contains(function.module.identity)) return;
    if (function.address && seen_.insert(key_of(function)).second) queue_.push_back(function);
  }

  void add_callees(const FunctionProfile& function, bool only_observed) {
    for (const CallProfile& call : function.calls) {
      for (const CallTarget& target : call.targets) {
        if (!only_observed || target.observed > 0) add(target.function);
      }
    }
  }

  std::vector<FunctionName> take(std::size_t max_count) {
    const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(std::min(max_count, queue_.size()));
    std::vector<FunctionName> taken(queue_.begin(), end);
    queue_.erase(queue_.begin(), end);
    return taken;
  }

  [[nodiscard]] std::size_t size() const { return queue_.size(); }

 private:
  std::set<std::string> builds_;
  std::deque<FunctionName> queue_;
  std::set<FunctionKey> seen_;
};

}  // namespace

struct ProfileBrowser::OpenBuild {
  OpenBuild(const Catalogue& catalogue, BuildProfile loaded, CalleeNames& callees, const CallTimes& times,
            SimulatedCpu recorded)
      : profile(std::move(loaded)),
        details(profile, catalogue.query().debug, callees, times),
        cpu(std::move(recorded)) {}

  [[nodiscard]] Result<ExploredFunction> analyse(ElfAddress address, double infrequent_share) const {
    const std::optional<FunctionId> function = profile.program().function_at(address);
    if (!function) return not_found("its binary has no function at that address");
    ASSIGN_OR_RETURN(FunctionProfile result, profile.profile_for_display(*function, infrequent_share));
    return ExploredFunction{.context = profile.context_of(*function), .function = std::move(result)};
  }

  /// Adds the details and the timeline. Unlike `analyse`, it is not thread-safe.
  void add_details(ExploredFunction& explored, bool with_timeline) {
    details.add_to(explored.function);
    explored.why_no_source = details.why_no_source();
    if (with_timeline) explored.timeline = simulate_timeline(explored.function, std::nullopt, cpu);
  }

  BuildProfile profile;
  FunctionDetails details;
  SimulatedCpu cpu;
};

ProfileBrowser::Build ProfileBrowser::load(const std::string& key) {
  for (const StoredBuild& stored : catalogue_->builds()) {
    const Module& module = stored.summary.module;
    if (build_key(module) != key) continue;
    ASSIGN_OR_RETURN(BuildProfile profile, BuildProfile::open(*catalogue_, stored));
    ASSIGN_OR_RETURN(const CpuModel cpu,
                     catalogue_->database()->cpu_model(catalogue_->query().selection, module.identity));
    if (!call_times_) call_times_ = CallTimes::load(*catalogue_);
    return std::make_shared<OpenBuild>(*catalogue_, std::move(profile), callees_, *call_times_,
                                       cpu_to_simulate(std::nullopt, cpu));
  }
  return not_found("its binary is not in the selection");
}

ProfileBrowser::Build ProfileBrowser::build(const std::string& key) {
  const auto found = std::ranges::find(open_, key, &decltype(open_)::value_type::first);
  Build result = found == open_.end() ? load(key) : found->second;
  if (found != open_.end()) open_.erase(found);
  open_.emplace_front(key, result);
  if (open_.size() > kMaxOpenBuilds) open_.pop_back();
  return result;
}

std::vector<Result<ExploredFunction>> ProfileBrowser::explore_all(std::span<const Request> requests) {
  std::map<std::string, std::vector<std::size_t>> by_build;
  for (std::size_t i = 0; i < requests.size(); ++i) by_build[requests[i].key.build].push_back(i);

  // Take one build at a time, so that each is opened once, and analyse its functions in parallel.
  std::vector<Result<ExploredFunction>> explored(requests.size());
  for (const auto& group : by_build) {
    const std::vector<std::size_t>& indices = group.second;
    const Build open = build(group.first);
    if (!open) {
      for (const std::size_t index : indices) explored[index] = Failure(open.error());
      continue;
    }
    parallel_for(indices.size(), [&](std::size_t i) {
      explored[indices[i]] = (*open)->analyse(requests[indices[i]].key.address, infrequent_share_);
    });
    for (const std::size_t index : indices) {
      if (explored[index]) (*open)->add_details(*explored[index], requests[index].with_timeline);
    }
  }
  return explored;
}

Result<ExploredFunction> ProfileBrowser::explore(const FunctionKey& key) {
  return std::move(explore_all(std::array{Request{key}}).front());
}

Result<Timeline> ProfileBrowser::simulate(const FunctionKey& key, std::optional<BlockId> block) {
  ASSIGN_OR_RETURN(const std::shared_ptr<OpenBuild> open, build(key.build));
  ASSIGN_OR_RETURN(const ExploredFunction explored, open->analyse(key.address, infrequent_share_));
  return simulate_timeline(explored.function, block, open->cpu);
}

void ProfileBrowser::render_in_order(const FunctionName& first, std::span<const HotFunction> ranked,
                                     const Render& render, const Keep& keep, const Progress& progress) {
  std::set<FunctionKey> with_timeline{key_of(first)};
  for (const HotFunction& hot : ranked.first(std::min(ranked.size(), kMaxRankedWithTimeline))) {
    if (hot.address && hot.share >= kMinShareForTimeline) with_timeline.insert(function_key(hot.binary, *hot.address));
  }
  FunctionQueue queue(*catalogue_);
  queue.add(first);
  for (std::size_t done = 0; queue.size() > 0;) {
    progress("drawing functions", done, done + queue.size());
    const std::vector<FunctionName> batch = queue.take(kFunctionsPerBatch);
    std::vector<Request> requests;
    requests.reserve(batch.size());
    for (const FunctionName& each : batch) requests.push_back({key_of(each), with_timeline.contains(key_of(each))});
    const std::vector<Result<ExploredFunction>> explored = explore_all(requests);

    std::vector<Result<std::string>> rendered(batch.size());
    parallel_for(batch.size(), [&](std::size_t i) { rendered[i] = explored[i].map(render); });
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!keep(batch[i], std::move(rendered[i]))) return;
      if (explored[i]) queue.add_callees(explored[i]->function, done > 0);
    }
    if (done == 0) {
      for (const HotFunction& hot : ranked) {
        if (hot.has_graph) queue.add({hot.binary, hot.name, hot.address});
      }
    }
    done += batch.size();
  }
}

}  // namespace cfgprof
