#include "base/confinement/confinement.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <tuple>
#include <vector>

#include "base/confinement/landlock_rules.h"
#include "base/confinement/privileges.h"
#include "base/confinement/seccomp_filters.h"
#include "base/files/path.h"
#include "base/files/private_file.h"

namespace cfgprof {
namespace {

bool reader_is_confined = false;

/// Keeps Ctrl-C from a child, which the parent still needs to store or ship its last batch.
void leave_terminal_job() { ::setsid(); }

/// The user that a reader should become, or nothing to keep the present one.
std::optional<User> user_for_reader(const ReaderNeeds& needs, bool has_landlock) {
  if (::geteuid() != 0) return std::nullopt;
  // Without capabilities, only the owner of a private database can read or write it.
  if (needs.writes_database || !is_root_who_reads_any_file()) {
    struct stat database{};
    if (::stat(needs.database.c_str(), &database) != 0) return std::nullopt;
    return User{database.st_uid, database.st_gid};
  }
  // Without Landlock, uid 0 could write root's files. With it the user is kept, because file systems such as NFS and
  // FUSE grant access by user and ignore capabilities.
  return has_landlock ? std::nullopt : std::optional(kNobody);
}

}  // namespace

Result<> confine_sandbox() {
  leave_terminal_job();
  // The parent has this process's privileges, and must still be able to kill it. If the user cannot change, the seccomp
  // filter alone keeps files out of reach.
  RETURN_IF_ERROR(drop_privileges({.user = is_root_who_stops_any_process() ? std::optional(kNobody) : std::nullopt}));
  const rlimit no_core_dumps{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_dumps);
  return allow_only_sandbox_calls();
}

Result<> confine_reader(const ReaderNeeds& needs, const ScratchFolder& scratch) {
  const bool has_landlock = is_landlock_available();
  const std::optional<User> user = user_for_reader(needs, has_landlock);
  if (user) std::ignore = ::lchown(scratch.path().c_str(), user->id, user->group);
  RETURN_IF_ERROR(
      drop_privileges({.user = user, .reading_any_file = ::geteuid() == 0, .low_ports = needs.listens_on_low_port}));
  if (has_landlock) {
    std::vector<std::string> writable{"/dev/null", scratch.path(), real_path(needs.cache)};
    if (needs.writes_database) {
      const std::string database = real_path(needs.database);
      writable.push_back(database);
      for (const std::string& side : side_files_beside(database)) writable.push_back(side);
    }
    RETURN_IF_ERROR(limit_writes_to(writable));
  }
  reader_is_confined = true;
  return allow_only_reader_calls(
      {.programs = needs.runs_programs, .network = needs.uses_network, .file_cache = !needs.cache.empty()});
}

bool is_confined_reader() { return reader_is_confined; }

Result<> confine_daemon_child(const std::string& database) {
  leave_terminal_job();
  if (const auto score = open_file("/proc/self/oom_score_adj", O_WRONLY)) std::ignore = write_all(score->get(), "500");
  KeptPrivileges kept;
  if (::geteuid() == 0) kept.user = owner_of_private_file(database);
  return drop_privileges(kept).and_then(refuse_calls_on_other_processes);
}

void limit_heap([[maybe_unused]] std::size_t max_bytes) {
#ifndef CFGPROF_SANITIZED  // sanitizers reserve terabytes
  const rlimit heap{max_bytes, max_bytes};
  ::setrlimit(RLIMIT_DATA, &heap);  // refused only if the limit is lower already
#endif
}

}  // namespace cfgprof
