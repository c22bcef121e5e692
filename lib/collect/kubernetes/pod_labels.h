#pragma once

#include <map>
#include <string>

#include "base/time.h"
#include "collect/process/placement.h"

namespace cfgprof {

/// Admits a limited number of names, in each scope and in all. A name keeps its place until it has gone unused for a
/// day.
class NameQuota {
 public:
  struct Limits {
    std::size_t per_scope = 0;
    std::size_t in_all = 0;
  };
  static constexpr std::chrono::hours kMaxIdleTime{24};

  explicit NameQuota(Limits limits) : limits_(limits) {}

  bool admit(const std::string& scope, const std::string& name, Timestamp now);

 private:
  void drop_idle(Timestamp now);

  Limits limits_;
  std::map<std::string, std::map<std::string, Timestamp>> last_uses_;  // by scope and name
  std::size_t count_ = 0;
  Timestamp last_dropped_;
};

/// Labels the samples of pods. Each set of labels is stored apart, so short-lived pods would swell the store: past a
/// quota their names are replaced with `kOther`, and their samples add up under the labels that remain.
/// docs/reference/production/labels.md states the quotas.
class PodLabels {
 public:
  static constexpr std::string_view kOther = "[other]";
  /// A pod that has run for this long needs no quota, since a node holds only so many at a time.
  static constexpr std::chrono::hours kSettledAge{1};
  static constexpr NameQuota::Limits kNamespaces{256, 256};
  static constexpr NameQuota::Limits kWorkloads{128, 512};   // for each namespace
  static constexpr NameQuota::Limits kContainers{32, 1024};  // for each workload
  static constexpr NameQuota::Limits kPods{16, 256};         // likewise

  /// All the labels that a sample gets from its place. A pod's container whose name is unknown has no label.
  Labels of(const Placement& place, Timestamp now);

 private:
  NameQuota namespaces_{kNamespaces};
  NameQuota workloads_{kWorkloads};
  NameQuota containers_{kContainers};
  NameQuota pods_{kPods};
  NameQuota unnamed_pods_{{kPods.in_all, kPods.in_all}};
};

}  // namespace cfgprof
