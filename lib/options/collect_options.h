#pragma once

#include <string>
#include <string_view>

#include "ingest/record/recording.h"
#include "options/command_line.h"
#include "options/values.h"

namespace cfgprof {

constexpr std::string_view kDefaultDatabase = "cfgprof.db";

Result<double> parse_overhead(std::string_view text);
Choices<std::optional<SourceKind>> source_choices();

/// --db, --pid, --cgroup, --source, --event, --overhead and --label, as `record` and `cfgprofd` take them.
void add_collect_options(Command& command, std::string& database, CollectOptions& options);

/// "1204 samples (timer) in cfgprof.db; dropped 3 no-mapping"
std::string recording_summary(const Recording& recording, const std::string& database);

}  // namespace cfgprof
