#include <unistd.h>

#include <memory>

#include "cli/commands/commands.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "collect/session/source_trial.h"
#include "options/collect_options.h"
#include "output/json/documents.h"
#include "output/text/tables.h"
#include "query/summary/contents.h"
#include "storage/sqlite/daemon_mark.h"

namespace cfgprof {
namespace {

struct StatusSettings {
  std::string database;
  TableFormat format = TableFormat::Text;
};

Result<int> run_status(const StatusSettings& settings) {
  Status status{.sources = probe_sources(Host::real()), .daemon = find_daemon(settings.database)};
  // Before the first recording there is no database, and the user only wants to know which sources work.
  const bool may_be_missing = settings.database == kDefaultDatabase || status.daemon;
  const bool is_missing = may_be_missing && ::access(settings.database.c_str(), F_OK) != 0;
  const Result<> read = is_missing ? Result<>() : add_database_status(status, settings.database);
  status.database_unreadable = !read;
  RETURN_IF_ERROR(write_result(settings.format == TableFormat::Json ? status_json(status) : status_text(status)));
  return read.map([] { return 0; });
}

}  // namespace

void add_status_command(Command& program) {
  const auto settings = std::make_shared<StatusSettings>();
  Command command = program.subcommand(
      "status", "Show which sample sources work here, whether the daemon runs, and what its database holds");
  add_database_option(command, settings->database);
  add_table_format_option(command, settings->format);
  command.on_run([settings] { return run_status(*settings); });
}

}  // namespace cfgprof
