#include "base/confinement/landlock_rules.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "base/files/file.h"

namespace cfgprof {
namespace {

// Defined here, since the headers of Linux 6.1 lack them.
constexpr std::uint64_t kLandlockTruncate = std::uint64_t{1} << 14;
constexpr std::int64_t kFirstVersionWithTruncate = 3;
constexpr std::uint64_t kLandlockScopeSignal = std::uint64_t{1} << 1;
constexpr std::int64_t kFirstVersionWithScopes = 6;

/// `landlock_ruleset_attr` as of Linux 6.12. An older kernel accepts the fields that it does not know if they are 0.
struct LandlockRuleset {
  std::uint64_t handled_access_fs = 0;
  std::uint64_t handled_access_net = 0;
  std::uint64_t scoped = 0;
};

constexpr std::uint64_t kRightsInFolders = LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                                           LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_DIR;
constexpr std::uint64_t kRightsNeverGranted = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                                              LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                                              LANDLOCK_ACCESS_FS_MAKE_SYM;

std::int64_t landlock_version() {
  return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

}  // namespace

bool is_landlock_available() { return landlock_version() > 0; }

Result<> limit_writes_to(std::span<const std::string> paths) {
  const std::int64_t version = landlock_version();
  const std::uint64_t on_files =
      LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= kFirstVersionWithTruncate ? kLandlockTruncate : 0);
  const LandlockRuleset handled{.handled_access_fs = on_files | kRightsInFolders | kRightsNeverGranted,
                                .scoped = version >= kFirstVersionWithScopes ? kLandlockScopeSignal : 0};
  const FileDescriptor rules(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules.is_open()) return fail_errno("cannot limit what this process writes");
  for (const std::string& path : paths) {
    // Another user may have put a link in the place of a database's side file.
    const Result<FileDescriptor> place = open_file(path, O_PATH | O_NOFOLLOW);
    struct stat status{};
    if (!place || ::fstat(place->get(), &status) != 0 || S_ISLNK(status.st_mode)) continue;
    const landlock_path_beneath_attr rule{.allowed_access = on_files | (S_ISDIR(status.st_mode) ? kRightsInFolders : 0),
                                          .parent_fd = place->get()};
    if (::syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
      return fail_errno("cannot keep the right to write {}", path);
    }
  }
  if (::syscall(SYS_landlock_restrict_self, rules.get(), 0) != 0) {
    return fail_errno("cannot limit what this process writes");
  }
  return {};
}

}  // namespace cfgprof
