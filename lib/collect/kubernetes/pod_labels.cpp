#include "collect/kubernetes/pod_labels.h"

namespace cfgprof {

bool NameQuota::admit(const std::string& scope, const std::string& name, Timestamp now) {
  drop_idle(now);
  const auto found = last_uses_.find(scope);
  if (found == last_uses_.end() || !found->second.contains(name)) {
    if (count_ >= limits_.in_all || (found != last_uses_.end() && found->second.size() >= limits_.per_scope))
      return false;
    ++count_;
  }
  last_uses_[scope][name] = now;
  return true;
}

void NameQuota::drop_idle(Timestamp now) {
  if (std::chrono::abs(now - last_dropped_) < std::chrono::minutes(1)) return;
  last_dropped_ = now;
  // The clock may have been set back.
  const auto is_idle = [&](const auto& use) { return std::chrono::abs(now - use.second) > kMaxIdleTime; };
  for (auto& [scope, names] : last_uses_) count_ -= std::erase_if(names, is_idle);
  std::erase_if(last_uses_, [](const auto& scope) { return scope.second.empty(); });
}

Labels PodLabels::of(const Placement& place, Timestamp now) {
  if (place.pods.empty()) return place.labels;
  const std::string other(kOther);
  if (!place.names) return unnamed_pods_.admit("", place.pods.back(), now) ? place.labels : Labels{{"pod", other}};

  const PodNames& names = *place.names;
  const bool is_settled = now - names.started >= kSettledAge;
  // A settled pod holds the places of the names that its successors will have too.
  const auto fits = [&](NameQuota& quota, const std::string& scope, const std::string& name) {
    return quota.admit(scope, name, now) || is_settled;
  };
  const std::string& workload = names.workload;
  const std::string scope = names.name_space + '/' + workload;
  const bool has_namespace = fits(namespaces_, "", names.name_space);
  const bool has_workload = has_namespace && fits(workloads_, names.name_space, workload);
  Labels labels{{"namespace", has_namespace ? names.name_space : other},
                {"workload", has_workload ? workload : other},
                {"pod", has_workload && (is_settled || pods_.admit(scope, names.pod, now)) ? names.pod : other}};
  if (!names.container.empty()) {
    labels["container"] = has_workload && fits(containers_, scope, names.container) ? names.container : other;
  }
  // A unit above the pod, such as k3s.service, is the same for all pods. One within it is named after a container.
  if (!place.unit_of_pod.empty()) labels["unit"] = place.unit_of_pod;
  return labels;
}

}  // namespace cfgprof
