#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collect/aggregate/batch_sink.h"
#include "collect/process/process_rules.h"

namespace cfgprof {

/// Decides in place of the signals when a run ends.
struct Supervisor {
  int descriptor = -1;             // wakes the collector when readable
  std::function<bool()> carry_on;  // asked after each of the collector's steps, several times a second
};

/// Whether `CollectOptions::event` applies to a source.
inline bool takes_event(SourceKind kind) { return kind == SourceKind::Hardware || kind == SourceKind::Counter; }

/// With no pids, cgroups or command, the whole machine is sampled.
struct CollectOptions {
  std::optional<SourceKind> source;  // empty: the best one that delivers
  double overhead = 0.01;            // a share of the targets' CPU time
  bool head_start = false;           // whether a command begins at a higher overhead: see Governor
  bool notes_programs = false;       // whether programs are stored even without a sample, so that a rebuild is seen
  std::vector<pid_t> pids;
  std::vector<std::string> cgroups;
  bool awaits_cgroups = false;  // those that are missing at the start, which are otherwise refused
  std::vector<std::string> command;
  Labels labels;
  std::optional<Nanoseconds> duration;
  Nanoseconds flush_interval = std::chrono::seconds(10);
  std::string event;  // if not empty, the hardware event to sample, which rules out the sources that use a clock
  std::optional<Nanoseconds> tick_limit;  // for look-ahead to interpret, if less than its own
  bool attributed = false;  // whether samples are labelled with their unit, container and pod; rules imply it
  ProcessRules rules;
  std::optional<Supervisor> supervisor;
};

/// Samples on the calling thread until the command or all the pids have ended, the duration is over, or SIGTERM or
/// SIGINT arrives, and then submits a last batch. Other threads must block those signals.
///
/// Returns the command's status as a shell gives it, or 0 if there is none. A command is always waited for, and SIGTERM
/// is passed on to it. One that cannot be run gives an error with the `system_code` of exec, and nothing is submitted.
Result<int> collect(const CollectOptions& options, BatchSink& sink);

/// Readable once the process's last thread has ended.
Result<FileDescriptor> watch_process(pid_t pid);

/// Tries each source on the calling process, best first.
std::vector<SourceVerdict> probe_sources();

}  // namespace cfgprof
