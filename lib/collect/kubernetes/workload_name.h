#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cfgprof {

// A pod's name is that of its Deployment, StatefulSet, DaemonSet, Job or CronJob, with suffixes.
// docs/reference/production/labels.md has the rule by which these take them off.

/// The likeliest name of a pod's workload.
std::string workload_of(std::string_view pod);
/// The names that its workload may well have, where the name's own end looks like a suffix, or a hash is short.
std::vector<std::string> likely_workloads_of(std::string_view pod);
/// The name in a static pod's manifest, to which the kubelet has added the node's. All of `pod` if that is not `node`.
std::string workload_of_static(std::string_view pod, std::string_view node);

/// Whether a workload of this name could have made the pod, even if `workload_of` mistakes the end of the name for a
/// suffix, or Kubernetes has cut it off.
bool may_belong_to(std::string_view pod, std::string_view workload);

}  // namespace cfgprof
