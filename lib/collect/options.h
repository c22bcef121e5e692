#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "collect/process/process_rules.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// Lets a long-running caller, and not SIGINT or SIGTERM, decide when collection ends.
struct Supervisor {
  int descriptor = -1;                 // wakes the collector when readable
  std::function<bool()> keep_running;  // called several times a second; false ends the run
};

/// Whether `CollectOptions::event` applies to a source.
inline bool takes_event(SourceKind kind) { return kind == SourceKind::Hardware || kind == SourceKind::Counter; }

/// What to sample, and how. With no pids, cgroups or command, the whole machine is sampled.
struct CollectOptions {
  std::optional<SourceKind> source;  // empty: the best one that delivers samples
  double overhead = 0.01;            // the budget, as a share of the targets' CPU time
  bool head_start = false;           // whether a command is sampled faster at first: see Governor
  bool stores_programs = false;      // whether to store programs that have no sample, so that readers see a rebuild
  bool stacks = true;
  std::vector<pid_t> pids;
  std::vector<std::string> cgroups;
  bool awaits_cgroups = false;  // whether to wait for a cgroup that does not exist yet, instead of failing
  std::vector<std::string> command;
  Labels labels;
  std::optional<Nanoseconds> duration;
  Nanoseconds flush_interval = std::chrono::seconds(10);
  std::string event;  // if not empty, the hardware event to sample, which rules out the sources that use a clock
  std::optional<Nanoseconds> tick_limit;  // lowers the time that look-ahead may spend on one trace
  bool labels_cgroups = false;  // whether samples are labelled with their unit, container and pod; rules imply it
  ProcessRules rules;
  std::optional<Supervisor> supervisor;
};

}  // namespace cfgprof
