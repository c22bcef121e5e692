#include "base/confinement/confinement.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <tuple>
#include <vector>

#include "base/confinement/landlock_rules.h"
#include "base/confinement/privileges.h"
#include "base/confinement/seccomp_filters.h"
#include "base/files/database_files.h"

namespace cfgprof {
namespace {

bool reader_is_confined = false;

/// Nothing if the user stays.
std::optional<User> user_for_reader(const ReaderNeeds& needs, bool has_landlock) {
  if (::geteuid() != 0) return std::nullopt;
  // Without capabilities, only its owner can write a private database. Nor can another read it.
  if (needs.writes_database || !is_root_who_reads_any_file()) {
    struct stat database{};
    if (::stat(needs.database.c_str(), &database) != 0) return std::nullopt;
    return User{database.st_uid, database.st_gid};
  }
  // Without Landlock, uid 0 could write root's files. With it the user stays, for file systems that go by the user
  // alone, such as NFS and FUSE.
  return has_landlock ? std::nullopt : std::optional(kNobody);
}

}  // namespace

Result<> confine_reader(const ReaderNeeds& needs, const ScratchFolder& scratch) {
  const bool has_landlock = can_limit_writes();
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
  return allow_only_readers_calls(
      {.programs = needs.runs_programs, .network = needs.uses_network, .file_cache = !needs.cache.empty()});
}

bool is_confined_reader() { return reader_is_confined; }

}  // namespace cfgprof
