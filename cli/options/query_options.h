#pragma once

#include <string>

#include "options/command_line.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// A file or a ClickHouse URL. One that holds a password is refused before any message can quote it.
Result<std::string> parse_database(const std::string& text);
/// Likewise for a side of `diff`, where a URL may stand among selectors.
Result<std::string> parse_side_text(const std::string& text);

/// --db. Until it is given, `database` is ./cfgprof.db or, if only that exists, the service's.
void add_database_option(Command& command, std::string& database);

/// --db, --binary, --since, --until, --label and --event.
void add_query_options(Command& command, Query& query);

/// Also tells the user what the catalogue has left out.
Result<Catalogue> open_catalogue(const Query& query);

/// Where DWARF is looked for.
void add_debug_option(Command& command, DebugSearch& search);
/// That, and where source files are.
void add_source_options(Command& command, DebugSearch& search);

}  // namespace cfgprof
