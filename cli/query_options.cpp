#include "query_options.h"

#include <unistd.h>

#include "common/collect_options.h"
#include "common/time_values.h"
#include "common/values.h"

namespace cfgprof {
namespace {

constexpr const char* kServiceDatabase = "/var/lib/cfgprof/cfgprof.db";

/// One that we may not look at exists too, so that the user hears of the refusal.
bool exists(const char* path) { return ::access(path, F_OK) == 0 || errno == EACCES; }

}  // namespace

void add_database_option(Command& command, std::string& database) {
  database = kDefaultDatabase;
  if (!exists(database.c_str()) && exists(kServiceDatabase)) database = kServiceDatabase;
  command.option({"--db", "FILE", "The database to read [./cfgprof.db, else the service's]"}, database, parse_text);
}

void add_query_options(Command& command, Query& query) {
  add_database_option(command, query.database);
  command.option({"--binary", "BINARY", "Only this binary: a path, a file name or the start of a build-id"},
                 query.binary, parse_text);
  const auto time = [now = std::chrono::system_clock::now()](const std::string& text) { return parse_time(text, now); };
  command.option({"--since", "TIME", "Only samples after this, such as 2h, yesterday or 2026-01-31T14:00"},
                 query.selection.since, time);
  command.option({"--until", "TIME", "Only samples before this"}, query.selection.until, time);
  command.option({"--label", "KEY=VALUE", "Only samples with this label", true},
                 [&query](const std::string& text) { return add_label(query.selection.labels, text); });
}

}  // namespace cfgprof
