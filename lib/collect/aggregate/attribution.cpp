#include "collect/aggregate/attribution.h"

#include <utility>

namespace cfgprof {
namespace {

constexpr std::size_t kMaxCgroups = 1024;
constexpr std::size_t kMaxVisitsBeforeListing = 1000;
/// Keeps a container's samples apart until the batch ends. No user's label can have this key.
constexpr const char* kAwaitedContainer = "=container";

std::optional<DropReason> drop_reason_of(Admission admission) {
  if (admission == Admission::Admitted) return std::nullopt;
  return admission == Admission::Excluded ? DropReason::Excluded : DropReason::UnnamedPod;
}

}  // namespace

Attribution::Attribution(const SystemFiles& system, ProcessRules rules, std::string host)
    : system_(system), rules_(std::move(rules)), paths_(system), logs_(system, std::move(host)) {
  if (Result<CgroupTree> tree = CgroupTree::find(system); tree && tree->is_unified()) tree_ = std::move(*tree);
}

Aggregator::Origin Attribution::origin_of(const SampleRecord& sample, const Process& process) {
  Known& known =
      tree_ && sample.cgroup != 0 ? place_of_cgroup(sample.cgroup, sample.context.tid) : place_of_process(process.pid);
  look_for_names(known);
  const Placement& place = known.place;
  if (const auto reason = drop_reason_of(rules_.judge(place, process.command))) return {.left_out = reason};
  if (!known.labels) known.labels = pod_labels_.of(place, std::chrono::system_clock::now());
  Aggregator::Origin origin{.labels = *known.labels};
  if (place.names && place.lacks_container_name()) {
    origin.labels[kAwaitedContainer] = place.container_of_pod;
    awaiting_names_.try_emplace(place.container_of_pod, place);
  }
  return origin;
}

void Attribution::look_for_names(Known& known) {
  if (!known.place.lacks_names() || std::exchange(known.searched_at, reading_) == reading_) return;
  logs_.add_names(known.place);
  known.labels.reset();
}

bool Attribution::admits_now(pid_t pid) {
  Placement place = Placement::of(paths_.of(pid));
  logs_.add_names(place);
  return rules_.judge(place, system_.name_of_thread(pid).value_or("")) == Admission::Admitted;
}

void Attribution::expire_missing_names() {
  ++reading_;
  logs_.expire();
}

void Attribution::next_round() {
  by_pid_.clear();
  listed_.clear();
  visits_this_round_ = 0;
  // Only a cgroup that was sampled in this round has labels.
  if (by_id_.size() > kMaxCgroups) std::erase_if(by_id_, [](const auto& each) { return !each.second.labels; });
  for (auto& [id, known] : by_id_) known.labels.reset();
}

void Attribution::add_late_names(Evidence& evidence) {
  logs_.expire();
  for (EvidenceGroup& group : evidence.groups) {
    const auto awaited = group.labels.extract(kAwaitedContainer);
    if (!awaited) continue;
    const auto place = awaiting_names_.find(awaited.mapped());
    if (place == awaiting_names_.end()) continue;
    logs_.add_names(place->second);
    Labels labels = pod_labels_.of(place->second, std::chrono::system_clock::now());
    group.labels.insert(labels.extract("container"));
  }
  awaiting_names_.clear();
}

Attribution::Known& Attribution::place_of_cgroup(std::uint64_t id, pid_t member) {
  if (const auto found = by_id_.find(id); found != by_id_.end()) return found->second;
  if (!tree_) return unknown_;
  if (const Known& now = place_of_process(member); tree_->id_of(now.place.cgroup) == id) return by_id_[id] = now;
  // The thread has ended or moved. Listing visits every cgroup, so a large tree is listed only once in a round.
  if (!listed_.contains(id) && listed_at_ != reading_ && visits_this_round_ < kMaxVisitsBeforeListing) {
    listed_ = tree_->list();
    listed_at_ = reading_;
    visits_this_round_ += listed_.size();
  }
  if (const auto found = listed_.find(id); found != listed_.end()) return by_id_[id] = {Placement::of(found->second)};
  // One that a listing after its sample lacks has been removed.
  return listed_at_ == reading_ && !listed_.empty() ? by_id_[id] : unknown_;
}

Attribution::Known& Attribution::place_of_process(pid_t pid) {
  const auto [position, is_new] = by_pid_.try_emplace(pid);
  if (is_new) position->second = {Placement::of(paths_.of(pid))};
  return position->second;
}

}  // namespace cfgprof
