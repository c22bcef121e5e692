#include "cli/options/query_options.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "options/collect_options.h"
#include "options/time_values.h"
#include "options/values.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {
namespace {

constexpr const char* kServiceDatabase = "/var/lib/cfgprof/cfgprof.db";

/// A file that we may not access counts as existing, so that the user gets the permission error.
bool exists(const char* path) { return ::access(path, F_OK) == 0 || errno == EACCES; }

Command::ValueHandler directory_into(std::vector<std::string>& directories) {
  return [&directories](const std::string& path) -> Result<> {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return fail_errno("{}", path);
    if (!S_ISDIR(status.st_mode)) return fail("{} is a file; give the folder that holds it", path);
    directories.push_back(path);
    return {};
  };
}

/// Accepts a file or a ClickHouse URL. A URL with a password is refused before any message can quote it.
Result<std::string> parse_database(const std::string& text) {
  // Even without a scheme, `user:password@host` is taken for a server, unless a file has that name.
  const bool has_login =
      text.find(':') < text.rfind('@') && text.find('@') != std::string::npos && !exists(text.c_str());
  if (is_url(text) || has_login) RETURN_IF_ERROR(check_clickhouse_url(text));
  return parse_text(text);
}

}  // namespace

Result<std::string> parse_side_text(const std::string& text) {
  // The whole side is quoted in messages and in the output, so refuse a password in any URL within it.
  for (std::size_t mark = 0; (mark = text.find("://", mark)) != std::string::npos; ++mark) {
    std::string_view url = std::string_view(text).substr(mark);
    for (const char* next : {",label.", ",build=", ",binary="})
      url = url.substr(0, url.find(next));  // these may contain an @
    if (url_holds_password(url)) RETURN_IF_ERROR(check_clickhouse_url(url));
  }
  return parse_text(text);
}

void add_debug_option(Command& command, DebugSearch& search) {
  command.option({"--debug-dir", "DIR", "Also look for debug files here", true},
                 directory_into(search.debug_directories));
}

void add_source_options(Command& command, DebugSearch& search) {
  add_debug_option(command, search);
  command.option({"--source-dir", "DIR", "Look for source files here first", true},
                 directory_into(search.source_directories));
}

void add_database_option(Command& command, std::string& database) {
  database = kDefaultDatabase;
  if (!exists(database.c_str()) && exists(kServiceDatabase)) database = kServiceDatabase;
  command.option({"--db", "FILE", "The database to read, or a ClickHouse URL [./cfgprof.db, else the service's]"},
                 database, parse_database);
}

void add_query_options(Command& command, Query& query) {
  add_database_option(command, query.database);
  command.option({"--binary", "BINARY", "Only this binary: a path, a file or command name, or the start of a build-id"},
                 query.binary, parse_text);
  const Timestamp now = std::chrono::system_clock::now();
  Selection& selection = query.selection;
  const auto time_into = [now, &selection](std::optional<Timestamp>& bound) {
    return [now, &selection, &bound](const std::string& text) -> Result<> {
      ASSIGN_OR_RETURN(bound, parse_time(text, now));
      if (!selection.since || !selection.until || *selection.since < *selection.until) return {};
      return fail("--since must be before --until; a date means the start of that day, and 2h means two hours ago");
    };
  };
  command.option({"--since", "TIME", "Only samples after this, such as 2h, 14:00, yesterday or 2026-01-31T14:00"},
                 time_into(selection.since));
  command.option({"--until", "TIME", "Only samples before this"}, time_into(selection.until));
  command.option({"--label", "KEY=VALUE", "Only samples with this label", true},
                 [&query](const std::string& text) { return add_label_to_match(query.selection.labels, text); });
  command.option({"--event", "NAME", "Only this event, such as page-faults [CPU time]"}, query.event, parse_name);
}

Result<Catalogue> open_catalogue(const Query& query) {
  ASSIGN_OR_RETURN(Catalogue catalogue, Catalogue::open(query));
  for (const std::string& note : catalogue.notes()) log_note(note);
  return catalogue;
}

}  // namespace cfgprof
