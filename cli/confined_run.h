#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/options/output_options.h"
#include "query/catalogue/query.h"

namespace cfgprof {

/// What a command will need access to, as far as its options tell. Commands that parse untrusted files run confined to
/// this.
struct RunPlan {
  std::vector<Query> queries;
  std::optional<std::string> written_database;
  OutputChoice output;
  bool may_download = true;    // debug files, from the servers of debuginfod
  bool runs_programs = false;  // Graphviz or llvm-mca
  bool listens = false;
  bool listens_on_low_port = false;
};

/// Opens the output and creates the database to write, gives up all rights that the plan does not need, and only then
/// calls `run`. If the command fails and has stored nothing, a database that was created here is removed.
Result<int> run_confined(const RunPlan& plan, const std::function<Result<int>()>& run);

}  // namespace cfgprof
