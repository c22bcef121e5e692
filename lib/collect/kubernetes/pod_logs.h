#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collect/process/placement.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Finds the names of pods and containers in the names of the kubelet's logs. It opens no log.
///
/// The kubelet makes /var/log/pods/NAMESPACE_POD_UID before a pod's first process. It makes the link
/// /var/log/containers/POD_NAMESPACE_CONTAINER-ID.log just after a container has started, and none for a pause
/// container.
class PodLogs {
 public:
  /// `node` is this machine's name.
  PodLogs(const SystemFiles& system, std::string node) : system_(system), node_(std::move(node)) {}

  /// Fills in the names that `place` lacks, as far as the folders hold them.
  void add_names(Placement& place);
  /// The folders are listed again when they are next needed.
  void expire();

 private:
  std::optional<PodNames> find_pod(const std::string& uid);
  std::string find_container(const PodNames& pod, const std::string& id);

  const SystemFiles& system_;
  std::string node_;
  std::optional<std::vector<std::string>> pods_;
  std::optional<std::vector<std::string>> containers_;
  bool has_warned_ = false;
};

}  // namespace cfgprof
