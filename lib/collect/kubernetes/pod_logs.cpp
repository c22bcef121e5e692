#include "collect/kubernetes/pod_logs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "base/clocks.h"
#include "base/log.h"
#include "collect/kubernetes/workload_name.h"

namespace cfgprof {

void PodLogs::add_names(Placement& place) {
  if (place.pods.empty()) return;
  if (!place.names) place.names = find_pod(place.pods.front());
  if (place.names && place.lacks_container_name()) {
    place.names->container = find_container(*place.names, place.container_of_pod);
  }
}

void PodLogs::expire() {
  pods_.reset();
  containers_.reset();
}

std::optional<PodNames> PodLogs::find_pod(const std::string& uid) {
  const std::string folder = system_.log_path("pods");
  if (!pods_) pods_ = list_folder(folder);
  if (pods_->empty() && !std::exchange(has_warned_, true)) {
    log_warning(
        "pods have no names, since {0} is empty or unreadable. In a container, mount the node's {0} and {1} "
        "read-only at the same paths. Until then pods are labelled by UID, or left out if a rule needs their names",
        folder, system_.log_path("containers"));
  }
  for (const std::string& entry : *pods_) {
    if (!entry.ends_with(uid)) continue;
    // No name in Kubernetes holds an underscore.
    const std::vector<std::string_view> fields = split_fields(entry, "_");
    if (fields.size() != 3 || fields[2] != uid) continue;
    struct stat status{};
    const bool has_time = ::stat(fmt::format("{}/{}", folder, entry).c_str(), &status) == 0;
    const bool is_static = uid.find('-') == std::string::npos;  // then it is a hash of the manifest
    return PodNames{.name_space = std::string(fields[0]),
                    .pod = std::string(fields[1]),
                    .workload = is_static ? workload_of_static(fields[1], node_) : workload_of(fields[1]),
                    .is_static = is_static,
                    // The folder last changed when the last of its containers first started.
                    .started = Timestamp(has_time ? to_duration(status.st_mtim) : read_clock(CLOCK_REALTIME))};
  }
  return std::nullopt;
}

std::string PodLogs::find_container(const PodNames& pod, const std::string& id) {
  const std::string folder = system_.log_path("containers");
  if (!containers_) containers_ = list_folder(folder);
  // It is empty until the node's first container has started.
  if (containers_->empty() && ::access(folder.c_str(), F_OK) != 0 && !std::exchange(has_warned_, true)) {
    log_warning(
        "containers have no names, since {0} is missing. In a container, mount the node's {0} read-only at that path",
        folder);
  }
  const std::string prefix = fmt::format("{}_{}_", pod.pod, pod.name_space);
  for (const std::string_view entry : *containers_) {
    if (!entry.starts_with(prefix)) continue;
    // The kubelet cuts a long file name, and with it the end of the id.
    const std::string_view rest = entry.substr(prefix.size());
    const std::size_t hyphen = rest.rfind('-');
    if (hyphen != std::string_view::npos && rest.substr(hyphen + 1).starts_with(id)) {
      return std::string(rest.substr(0, hyphen));
    }
  }
  return {};
}

}  // namespace cfgprof
