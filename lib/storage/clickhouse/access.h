#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace cfgprof {

/// How to reach a ClickHouse database.
struct ClickHouseAccess {
  std::string url;   // http[s]://[USER@]HOST[:PORT][[/PREFIX]/DATABASE]
  std::string user;  // if empty, the URL's, or else the server's default
  std::string password;
  std::string ca_file;  // if empty, the system's certificate authorities

  friend bool operator==(const ClickHouseAccess&, const ClickHouseAccess&) = default;
};

/// The parts of `ClickHouseAccess::url`.
struct ClickHouseUrl {
  std::string endpoint;  // ends in a slash, and has no user
  std::string user;
  std::string database;
};

/// Whether the name of a database is meant as a URL, of any scheme.
bool is_url(std::string_view database);

bool url_holds_password(std::string_view url);

// A refused URL may hold a password, so no message quotes it.
Result<ClickHouseUrl> parse_clickhouse_url(std::string_view url);
Result<> check_clickhouse_url(std::string_view url);

/// The file's one line, without a byte-order mark or line ending.
Result<std::string> read_password_file(const std::string& path);

/// For commands: the URL, with the files that CFGPROF_CLICKHOUSE_PASSWORD_FILE and CFGPROF_CLICKHOUSE_CA_FILE name.
Result<ClickHouseAccess> access_from_environment(const std::string& url);

}  // namespace cfgprof
