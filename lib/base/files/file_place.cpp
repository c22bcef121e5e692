#include "base/files/file_place.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <system_error>

#include "base/process/users.h"

namespace cfgprof {
namespace {

constexpr int kMaxLinks = 40;  // as the kernel has it

Failure bare_failure(int code) { return Failure(Error{std::generic_category().message(code), code}); }

Result<FilePlace> split_path(int start, const std::string& path) {
  const std::size_t name = path.rfind('/') + 1;
  const std::string folder = name == 0 ? "." : path.substr(0, name);
  FileDescriptor handle(::openat(start, folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!handle.is_open()) return bare_failure(errno);
  return FilePlace{std::move(handle), name == path.size() ? "." : path.substr(name)};
}

bool is_strangers_link(const struct stat& link, const FileDescriptor& folder) {
  struct stat around{};
  if (::fstat(folder.get(), &around) != 0) return true;
  if ((around.st_mode & S_ISVTX) == 0 || (around.st_mode & S_IWOTH) == 0) return false;
  const std::optional<User> caller = sudo_caller();
  return link.st_uid != ::geteuid() && link.st_uid != around.st_uid && (!caller || link.st_uid != caller->id);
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
    if (is_strangers_link(status, place.folder)) {
      return Failure(Error{"it is another user's link in a shared folder; choose another name", EACCES});
    }
    std::array<char, PATH_MAX> target{};
    if (::readlinkat(link.get(), "", target.data(), target.size() - 1) < 0) return bare_failure(errno);
    ASSIGN_OR_RETURN(place, split_path(place.folder.get(), target.data()));
  }
  return bare_failure(ELOOP);
}

std::string path_of_descriptor(const FileDescriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace cfgprof
