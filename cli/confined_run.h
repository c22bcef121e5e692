#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/options/output_options.h"
#include "query/catalogue/query.h"

namespace cfgprof {

/// What a command that parses other people's files is going to do, as far as its options tell.
struct RunPlan {
  std::vector<Query> queries;
  std::optional<std::string> written_database;
  OutputChoice output;
  bool reads_debug_files = true;  // which debuginfod may have to fetch
  bool runs_programs = false;     // Graphviz or llvm-mca
  bool listens = false;
  bool listens_on_low_port = false;
};

/// Opens the output and creates the database to write, gives up all rights that the plan does not need, and only then
/// calls `run`. A database that this created is removed if the command does not succeed and has stored nothing.
Result<int> run_confined(const RunPlan& plan, const std::function<Result<int>()>& run);

}  // namespace cfgprof
