#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/code/build_names.h"
#include "model/code/module.h"
#include "model/evidence/batch.h"
#include "model/evidence/measure.h"
#include "model/profile/call_profile.h"
#include "model/profile/finding.h"

namespace cfgprof {

/// A row of `top`.
struct HotFunction {
  std::string name;  // for code that cannot be split into functions, says why: "[no symbols]", "[anonymous code]"
  std::optional<ElfAddress> address;
  Module binary;
  std::uint64_t samples = 0;
  double share = 0;
  std::vector<Finding> findings{};          // only for the hottest few
  std::optional<double> inclusive_share{};  // with its callees'; absent without stacks
  bool has_graph = true;                    // of the function at `address`; false if only its name is known
};

/// All that a selection holds, whatever `--binary` chooses.
struct SelectionTotals {
  double amount = 0;  // nanoseconds, or events
  std::uint64_t samples = 0;
  std::vector<std::string> commands;  // see Catalogue::commands
};

struct PlacedFinding {
  FunctionName function;
  Finding finding;
};

/// The hottest functions, as `top` shows them.
struct Ranking {
  std::vector<HotFunction> functions;  // hottest first
  std::vector<SourceKind> sources;
  std::uint64_t samples = 0;
  std::optional<TimeRange> window;
  Measure measure{};
  BuildNames names{};
  std::vector<std::string> notes{};  // what the selection leaves out, and how to get it
  SelectionTotals totals{};
  std::vector<Module> only_binaries{};  // those that `--binary` chose; empty without it
  /// The most time at stake first. Absent if no function was examined.
  std::optional<std::vector<PlacedFinding>> findings{};
};

/// A row of `list builds`.
struct BuildSummary {
  Module module;
  std::uint64_t samples = 0;
  std::optional<TimeRange> seen;  // absent if it has only static estimates
  bool code_stored = false;
  double share = 0;  // of all selected samples; filled in only by `list`
};

/// A row of `list labels`.
struct LabelSummary {
  std::string key;
  std::string value;
  std::uint64_t samples = 0;
};

/// One run of `record`, `cfgprofd` or `import`.
struct RunSummary {
  std::string id;
  std::string program;
  std::string host;
  TimeRange window;
  bool ended = false;  // false while it runs, and permanently if it was killed
  CollectionTotals totals;
  std::vector<SourceVerdict> sources;
  std::optional<Nanoseconds> start_up_cpu{};  // a part of the added CPU time
};

struct DatabaseSummary {
  std::string path;
  std::uint64_t bytes = 0;
  int schema_version = 0;
  std::uint64_t builds = 0;
  std::uint64_t runs = 0;
  CollectionTotals totals;  // of all runs
  std::optional<RunSummary> last_run;
};

/// A running `cfgprofd`.
struct DaemonSummary {
  int pid = 0;  // zero if it is in another pid namespace
  bool paused = false;
};

/// The data in a database that is still to be shipped to ClickHouse.
struct SpoolSummary {
  Nanoseconds lag{};  // the age of the oldest flush that the server lacks
  std::uint64_t bytes = 0;
  std::uint64_t lost_samples = 0;
};

/// What `status` shows.
struct Status {
  std::vector<SourceVerdict> sources;  // as this user would find them now, best first
  std::optional<DatabaseSummary> database;
  std::optional<DaemonSummary> daemon;  // of that database
  std::optional<SpoolSummary> spool{};  // absent unless that database is shipped
  bool database_unreadable = false;
};

}  // namespace cfgprof
