#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "base/files/file.h"

namespace cfgprof {

struct User {
  uid_t id = 0;
  gid_t group = 0;
};

/// The given group, and those that list the user as a member.
std::vector<gid_t> groups_of(const User& user);

/// The user who made this process root with sudo, if one did.
std::optional<User> sudo_caller();

/// That user, if they could make a file in `folder` without sudo. Elsewhere, as in /etc or in the service's folder, a
/// file of theirs would be a right that they did not have.
std::optional<User> sudo_caller_who_may_write(const FileDescriptor& folder);

}  // namespace cfgprof
