#include "collect/aggregate/attribution.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxCgroups = 4096;

}  // namespace

Attribution::Attribution(const SystemFiles& system, ProcessRules rules) : system_(system), rules_(std::move(rules)) {
  if (Result<CgroupTree> tree = CgroupTree::find(system); tree && tree->is_unified()) tree_ = std::move(*tree);
}

Aggregator::Origin Attribution::origin_of(const SampleRecord& sample, const Process& process) {
  const Placement& place =
      tree_ && sample.cgroup != 0 ? place_of_cgroup(sample.cgroup, sample.context.tid) : place_of_process(process.pid);
  return {.labels = place.labels, .excluded = !rules_.admit(place, process.command)};
}

bool Attribution::admits_now(pid_t pid) const {
  return rules_.admit(Placement::of(cgroup_of(system_, pid)), system_.name_of_thread(pid).value_or(""));
}

void Attribution::next_round() {
  by_pid_.clear();
  searched_this_round_ = false;
  if (by_id_.size() > kMaxCgroups) by_id_.clear();
}

const Placement& Attribution::place_of_cgroup(std::uint64_t id, pid_t member) {
  if (const auto found = by_id_.find(id); found != by_id_.end()) return found->second;
  if (!tree_) return unknown_;
  if (const Placement& now = place_of_process(member); tree_->id_of(now.cgroup) == id) return by_id_[id] = now;
  // The thread has ended or moved. A search visits every cgroup, so there is at most one in each round.
  if (std::exchange(searched_this_round_, true)) return unknown_;
  return by_id_[id] = Placement::of(tree_->search(id));
}

const Placement& Attribution::place_of_process(pid_t pid) {
  const auto [position, is_new] = by_pid_.try_emplace(pid);
  if (is_new) position->second = Placement::of(cgroup_of(system_, pid));
  return position->second;
}

}  // namespace cfgprof
