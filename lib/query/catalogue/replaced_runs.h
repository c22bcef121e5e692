#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/evidence/evidence_reader.h"

namespace cfgprof {

/// A run of `record` whose program, or a library of it, was rebuilt and recorded again.
struct ReplacedRun {
  const StoredRun* run;
  const StoredBuild* rebuilt;  // the build that it ran
};

/// The latest first. At each path of each host the build that was recorded last is the current one, but runs that hold
/// one of the `pinned` identities count as later than all others. Imports neither replace nor are replaced.
std::vector<ReplacedRun> find_replaced_runs(std::span<const StoredRun> runs, std::span<const StoredBuild> builds,
                                            const std::set<std::string>& pinned);

/// One printable line on what was left out, and how to get it. There must be some.
std::string replaced_runs_note(std::span<const ReplacedRun> replaced);

}  // namespace cfgprof
