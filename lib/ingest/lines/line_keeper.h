#pragma once

#include <map>
#include <string>

#include "base/process/child_process.h"
#include "base/progress.h"
#include "base/time.h"
#include "collect/aggregate/batch_sink.h"

namespace cfgprof {

/// Tells the user that a build's lines are not stored, and what follows from that.
void warn_of_unstored_lines(const Module& module, const Error& why);

/// Holds a live run's binaries open, and at its end has a confined child run a `LineArchive` on them. The child is not
/// the analyser, which may neither open debug files nor take the memory that DWARF needs.
class LineKeeper {
 public:
  /// Every program that records with one must pass this to `run_if_started_as_child`.
  static const ChildRole kChild;

  /// Call it for each stored batch, whose modules must be filled in.
  void add(const CollectedBatch& collected);
  /// A failure is only logged, since readers can still use the debug files. Returns the CPU time that children took.
  Nanoseconds store(const std::string& database, const Progress& progress);

 private:
  struct Build {
    Module module;
    FileDescriptor file;  // closed beyond a limit; it is then opened by its path
  };

  std::map<std::string, Build> builds_;  // by identity
  std::optional<TimeRange> window_;
};

}  // namespace cfgprof
