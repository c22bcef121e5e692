#pragma once

#include <string>

#include "options/command_line.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Accepts the text of one side of `diff`. A URL with a password is refused before any message can quote it.
Result<std::string> parse_side_text(const std::string& text);

/// Parses one side of `diff`: a database file, or selectors such as `build=ab12,since=2h`. These override `query`.
Result<Query> parse_side(const std::string& text, Query query, Timestamp now);

/// Adds --db. The default is ./cfgprof.db, or the service's database if only that exists.
void add_database_option(Command& command, std::string& database);

/// Adds --db, --binary, --since, --until, --label and --event.
void add_query_options(Command& command, Query& query);

/// Opens the catalogue, and tells the user what it omitted.
Result<Catalogue> open_catalogue(const Query& query);

/// Adds --debug-dir.
void add_debug_option(Command& command, DebugSearch& search);
/// Adds --debug-dir and --source-dir.
void add_source_options(Command& command, DebugSearch& search);

}  // namespace cfgprof
