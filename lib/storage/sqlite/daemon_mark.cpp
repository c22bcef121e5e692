#include "storage/sqlite/daemon_mark.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/private_file.h"

namespace cfgprof {
namespace {

// A daemon locks the first byte, and the second too while it is paused.
constexpr off_t kPausedByte = 1;

std::string path_of_mark(const std::string& database) { return real_path(database) + "-daemon"; }

struct flock lock_on(off_t start, off_t length, std::int16_t type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

/// A lock that another process holds on the file.
std::optional<struct flock> find_lock(const FileDescriptor& file) {
  struct flock found = lock_on(0, 1, F_WRLCK);
  if (::fcntl(file.get(), F_GETLK, &found) != 0 || found.l_type == F_UNLCK) return std::nullopt;
  return found;
}

}  // namespace

DaemonMark::~DaemonMark() {
  if (file_.is_open() && !find_lock(file_)) ::unlink(path_.c_str());
}

Result<> DaemonMark::show(bool paused) {
  if (!file_.is_open()) {
    path_ = path_of_mark(database_);
    // The file is private, since whoever can open it can lock it and pose as a daemon.
    if (struct stat existing{}; ::lstat(path_.c_str(), &existing) != 0) {
      if (const Result<> made = create_private_file(path_); !made)
        return fail("cannot make {}: {}", path_, made.error().message);
    }
    ASSIGN_OR_RETURN(file_, open_file(path_, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  }
  for (struct flock lock : {lock_on(0, 1, F_RDLCK), lock_on(kPausedByte, 1, paused ? F_RDLCK : F_UNLCK)}) {
    if (::fcntl(file_.get(), F_SETLK, &lock) != 0) return fail_errno("cannot lock {}", path_);
  }
  return {};
}

std::optional<DaemonSummary> find_daemon(const std::string& database) {
  const Result<FileDescriptor> file = open_regular_file(path_of_mark(database));
  const std::optional<struct flock> lock = file ? find_lock(*file) : std::nullopt;
  if (!lock) return std::nullopt;
  // The kernel joins a process's adjacent locks.
  return DaemonSummary{.pid = lock->l_pid, .paused = lock->l_len > kPausedByte};
}

}  // namespace cfgprof
