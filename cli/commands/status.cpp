#include <unistd.h>

#include <memory>

#include "cli/commands/commands.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "collect/session/collector.h"
#include "options/collect_options.h"
#include "output/json/summary_json.h"
#include "output/text/tables.h"
#include "storage/ship/spool_summary.h"
#include "storage/sqlite/daemon_mark.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/start_up_cost.h"

namespace cfgprof {
namespace {

struct StatusSettings {
  std::string database;
  TableFormat format = TableFormat::Text;
};

Result<> add_database(Status& status, const std::string& path) {
  // Before the first recording there is no database, and the sources are what one wants to know.
  const bool may_be_missing = path == kDefaultDatabase || status.daemon;
  if (may_be_missing && ::access(path.c_str(), F_OK) != 0) return {};
  ASSIGN_OR_RETURN(const auto reader, open_database(path));
  ASSIGN_OR_RETURN(DatabaseSummary summary, reader->summary());
  if (summary.last_run && ::access(path.c_str(), F_OK) == 0) {  // only a file keeps these
    ASSIGN_OR_RETURN(Connection file, open_for_reading(path));
    ASSIGN_OR_RETURN(summary.last_run->start_up_cpu, start_up_cost(file, summary.last_run->id));
    ASSIGN_OR_RETURN(status.spool, summarise_spool(path));
  }
  status.database = std::move(summary);
  return {};
}

Result<int> run_status(const StatusSettings& settings) {
  Status status{.sources = probe_sources(), .daemon = find_daemon(settings.database)};
  const Result<> read = add_database(status, settings.database);
  status.database_unreadable = !read;
  RETURN_IF_ERROR(deliver(settings.format == TableFormat::Json ? status_json(status) : status_text(status)));
  return read.map([] { return 0; });
}

}  // namespace

void add_status_command(Command& program) {
  const auto settings = std::make_shared<StatusSettings>();
  Command command = program.subcommand(
      "status", "Show which sources work here, whether the daemon runs, and what its database holds");
  add_database_option(command, settings->database);
  add_table_format_option(command, settings->format);
  command.on_run([settings] { return run_status(*settings); });
}

}  // namespace cfgprof
