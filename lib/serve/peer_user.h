#pragma once

#include <sys/types.h>

#include <optional>

namespace cfgprof {

/// Who owns the other end of a TCP connection; absent unless that end is on this machine and still open.
std::optional<uid_t> peer_user(int socket);

}  // namespace cfgprof
