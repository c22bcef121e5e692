#pragma once

#include <sys/types.h>

#include <optional>

#include "base/process/users.h"
#include "base/result.h"

namespace cfgprof {

constexpr User kNobody{65534, 65534};  // the user `nobody`, who owns no files

/// What is left after `drop_privileges`. A capability is kept only if the process has it.
struct KeptPrivileges {
  std::optional<User> user;       // ignored if the process may not change its user, as in some containers
  bool reading_any_file = false;  // CAP_DAC_READ_SEARCH
  bool low_ports = false;         // CAP_NET_BIND_SERVICE
};

/// Gives up all other capabilities permanently, also for the programs that the process then runs, and hides the
/// process's memory from its user's other processes. Call it before any thread starts.
Result<> drop_privileges(const KeptPrivileges& kept);

/// Whether this is root with CAP_DAC_READ_SEARCH, which Docker withholds by default.
bool is_root_who_reads_any_file();

/// Whether this is root with CAP_KILL, and so can stop a child that has become another user.
bool is_root_who_stops_any_process();

/// The effective user, as it was before `drop_privileges`.
uid_t starting_user();

}  // namespace cfgprof
