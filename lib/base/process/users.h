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

/// The user's primary group, and the groups that list the user as a member.
std::vector<gid_t> groups_of(const User& user);

/// The user who made this process root with sudo, if one did.
std::optional<User> sudo_caller();

/// The `sudo_caller`, if they could create a file in `folder` without sudo. In other folders, such as /etc or the
/// service's, giving them a file would grant them access that they did not have.
std::optional<User> sudo_caller_who_may_write(const FileDescriptor& folder);

}  // namespace cfgprof
