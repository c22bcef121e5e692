#pragma once

#include <optional>
#include <string>

#include "binary/debug/debug_search.h"
#include "storage/evidence_reader.h"

namespace cfgprof {

/// Which samples a command reads, as the user's options describe them.
struct Query {
  std::string database;  // a file, or a ClickHouse URL
  Selection selection;
  std::optional<std::string> binary;  // a path, a file name, or the start of a build-id
  DebugSearch debug;
  std::optional<std::string> event{};  // as the user typed it; absent for CPU time
  bool all_events = false;             // keep every event, for raw counts; `event` overrides this
  bool all_runs = false;               // keep the runs of programs that have been rebuilt since
  bool with_its_kernel_time = false;   // add the kernel time of `binary`, if it can be told from other programs'
};

}  // namespace cfgprof
