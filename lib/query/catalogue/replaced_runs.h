#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "storage/evidence_reader.h"

namespace cfgprof {

/// A run of `record` whose program, or a library of it, was rebuilt and recorded again.
struct ReplacedRun {
  const StoredRun* run;
  const StoredBuild* rebuilt;  // the outdated build that the run used
};

/// Returns the replaced runs, latest first. At each path of each host, the build recorded last is the current one, but
/// runs that use a `pinned` identity count as later than all others. Imports neither replace nor are replaced.
std::vector<ReplacedRun> find_replaced_runs(std::span<const StoredRun> runs, std::span<const StoredBuild> builds,
                                            const std::set<std::string>& pinned);

/// The message that says which runs were omitted, and how to select them. `replaced` must not be empty.
std::string replaced_runs_note(std::span<const ReplacedRun> replaced);

}  // namespace cfgprof
