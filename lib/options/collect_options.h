#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/evidence/source.h"
#include "options/command_line.h"
#include "options/values.h"

namespace cfgprof {

constexpr std::string_view kDefaultDatabase = "cfgprof.db";

/// The values of the options that `cfgprof record` and `cfgprofd` share.
struct CollectArguments {
  std::string database{kDefaultDatabase};
  std::vector<pid_t> pids;
  std::vector<std::string> cgroups;
  std::optional<SourceKind> source;  // absent for "auto"
  std::string event;
  std::optional<double> overhead;  // a share of 1
  bool without_stacks = false;
  Labels labels;
};

/// Defines --db, --pid, --cgroup, --source, --event, --overhead, --no-stacks and --label.
void add_collect_options(Command& command, CollectArguments& arguments);

Result<double> parse_overhead(std::string_view text);
Choices<std::optional<SourceKind>> source_choices();

}  // namespace cfgprof
