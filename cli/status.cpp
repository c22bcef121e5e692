#include <unistd.h>

#include <memory>

#include "collect/collector.h"
#include "commands.h"
#include "common/collect_options.h"
#include "export/summary_json.h"
#include "output.h"
#include "pipeline/daemon_mark.h"
#include "query_options.h"
#include "report/tables.h"

namespace cfgprof {
namespace {

struct Settings {
  std::string database;
  TableFormat format = TableFormat::Text;
};

Result<int> run(const Settings& settings) {
  Status status{.sources = probe_sources(), .daemon = find_daemon(settings.database)};
  // Before the first recording there is no database, and the sources are what one wants to know.
  const bool may_be_missing = settings.database == kDefaultDatabase || status.daemon;
  if (!may_be_missing || ::access(settings.database.c_str(), F_OK) == 0) {
    ASSIGN_OR_RETURN(const auto reader, open_database(settings.database));
    ASSIGN_OR_RETURN(status.database, reader->summary());
  }
  return deliver(settings.format == TableFormat::Json ? status_json(status) : status_text(status));
}

}  // namespace

void add_status_command(Command& program) {
  const auto settings = std::make_shared<Settings>();
  Command command = program.subcommand(
      "status", "Show which sources work here, whether the daemon runs, and what its database holds");
  add_database_option(command, settings->database);
  add_table_format_option(command, settings->format);
  command.on_run([settings] { return run(*settings); });
}

}  // namespace cfgprof
