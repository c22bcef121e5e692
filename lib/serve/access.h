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
  /// If there is a token, requests must carry it, and `users` does not apply.
  std::optional<std::string> token;
  /// Without a token the server is on loopback, which all local users reach. It then answers only these users.
  std::set<uid_t> users{0, ::geteuid()};
  /// Paths that anyone who can connect may read, without a token.
  std::set<std::string> paths_for_all_users;
};

/// Reads a token from a file, without the white space around it. An error never quotes the file.
Result<std::string> read_token(const std::string& path);

/// What a request says of who sent it.
struct Caller {
  int socket = -1;
  std::string_view host_header;
  std::string_view authorization_header;
};

/// Fails, with the text of the reply, unless `caller` may read `path`.
Result<> admit(const Access& access, const Caller& caller, const std::string& path);

}  // namespace cfgprof
