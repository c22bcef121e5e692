#include "base/files/file_place.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/process/users.h"

namespace cfgprof {
namespace {

constexpr int kMaxLinks = 40;  // the kernel's own limit

Result<FilePlace> split_path(int start, const std::string& path) {
  const std::size_t name = path.rfind('/') + 1;
  const std::string folder = name == 0 ? "." : path.substr(0, name);
  FileDescriptor handle(::openat(start, folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!handle.is_open()) return fail_with_code(errno);
  return FilePlace{std::move(handle), name == path.size() ? "." : path.substr(name)};
}

/// Whether the link is in a sticky, world-writable folder, and belongs to neither the folder's owner nor this user.
bool is_untrusted_link(const struct stat& link, const FileDescriptor& folder) {
  struct stat parent{};
  if (::fstat(folder.get(), &parent) != 0) return true;
  if ((parent.st_mode & S_ISVTX) == 0 || (parent.st_mode & S_IWOTH) == 0) return false;
  const std::optional<User> caller = sudo_caller();
  return link.st_uid != ::geteuid() && link.st_uid != parent.st_uid && (!caller || link.st_uid != caller->id);
}

}  // namespace

Result<FilePlace> find_place(const std::string& path) {
  ASSIGN_OR_RETURN(FilePlace place, split_path(AT_FDCWD, path));
  for (int followed = 0; followed < kMaxLinks; ++followed) {
    const FileDescriptor link(::openat(place.folder.get(), place.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (::fstat(link.get(), &status) != 0 || !S_ISLNK(status.st_mode)) return place;
    if (struct statfs system{}; ::fstatfs(link.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
      place.names_descriptor = true;
      return place;
    }
    if (is_untrusted_link(status, place.folder)) {
      return Failure(Error{"it is another user's link in a shared folder; choose another name", EACCES});
    }
    std::array<char, PATH_MAX> target{};
    if (::readlinkat(link.get(), "", target.data(), target.size() - 1) < 0) return fail_with_code(errno);
    ASSIGN_OR_RETURN(place, split_path(place.folder.get(), target.data()));
  }
  return fail_with_code(ELOOP);
}

}  // namespace cfgprof
