#include "base/files/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <tuple>

#include "base/files/file_place.h"

namespace cfgprof {
namespace {

std::atomic<mode_t> mode_of_private_files = S_IRUSR | S_IWUSR;

}  // namespace

Result<> create_private_file(const std::string& path) {
  // A file that exists is not opened: closing it would release the locks that SQLite holds on it for this process.
  if (struct stat existing{}; ::stat(path.c_str(), &existing) == 0) return {};
  ASSIGN_OR_RETURN(const FilePlace place, find_place(path));
  // O_EXCL follows no link, so the fchown below can only affect a file that this call created in this folder.
  const FileDescriptor file(
      ::openat(place.folder.get(), place.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, private_file_mode()));
  if (!file.is_open()) return errno == EEXIST ? Result<>() : fail_with_code(errno);
  // A failure is ignored, since some file systems have no owners.
  if (const auto caller = sudo_caller_who_may_write(place.folder)) {
    std::ignore = ::fchown(file.get(), caller->id, caller->group);
  }
  return {};
}

User owner_of_private_file(const std::string& path) {
  if (struct stat existing{}; ::stat(path.c_str(), &existing) == 0) return {existing.st_uid, existing.st_gid};
  const Result<FilePlace> place = find_place(path);
  const std::optional<User> caller = place ? sudo_caller_who_may_write(place->folder) : std::nullopt;
  return caller.value_or(User{::geteuid(), ::getegid()});
}

mode_t private_file_mode() { return mode_of_private_files; }

void share_private_files_with_group() { mode_of_private_files |= S_IRGRP; }

}  // namespace cfgprof
