#pragma once

#include <unistd.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"

namespace cfgprof {

/// Who may read what a server offers.
struct Access {
  /// If there is one, every request must show it, and nothing else counts.
  std::optional<std::string> token;
  /// Without a token the server is on loopback, which all local users reach. It answers only these.
  std::set<uid_t> users{0, ::geteuid()};
  /// Paths that it then answers for any local user, such as a scraper's.
  std::set<std::string> paths_for_all_users;
};

/// The one line of a file, without the white space around it. No message holds any of it.
Result<std::string> read_token(const std::string& path);

/// Whether an Authorization header holds the token: as `Bearer`, or, for browsers, as the password of `Basic`.
bool shows_token(std::string_view authorization, std::string_view token);

}  // namespace cfgprof
