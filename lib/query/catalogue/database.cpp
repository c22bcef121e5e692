#include "query/catalogue/database.h"

#include <fnmatch.h>
#include <unistd.h>

#include "storage/clickhouse/fleet_reader.h"
#include "storage/sqlite/sqlite_reader.h"

namespace cfgprof {
namespace {

/// True for a URL without its scheme, such as `db:8123/fleet`, but not for `run-14:30.db`.
bool resembles_server(const std::string& name) {
  return ::fnmatch("+([!/]):[0-9][0-9]+([0-9])?(/*)", name.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace

Result<Database> open_database(const std::string& database) {
  if (is_url(database)) return access_from_environment(database).and_then(open_fleet_reader);
  if (::access(database.c_str(), F_OK) != 0 && errno == ENOENT) {
    if (resembles_server(database)) {
      return fail("there is no database {}; a server's URL begins with http:// or https://", database);
    }
    return fail("there is no database {}; make one with `cfgprof record -- COMMAND`, or name one with --db", database);
  }
  return open_sqlite_reader(database);
}

}  // namespace cfgprof
