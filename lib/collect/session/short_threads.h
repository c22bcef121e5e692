#pragma once

#include <optional>

#include "collect/process/scope.h"
#include "collect/session/governor.h"
#include "collect/sources/cpu_rings.h"

namespace cfgprof {

/// Notices when threads end too soon to be sampled one by one, and then has their processes sampled as a cgroup.
///
/// Each new thread starts a full period of its own. A cgroup's countdown runs on from thread to thread, and unlike a
/// whole CPU's it interrupts nobody else. Moving a process is a change to it, so it waits until it is shown to be
/// needed.
class ShortThreadWatch {
 public:
  /// Says whether the scope has just been gathered into cgroups.
  bool check(const Usage& usage, Nanoseconds period, Scope& scope, const CpuRings& rings);

 private:
  Usage recent_;
  bool has_tried_ = false;
};

}  // namespace cfgprof
