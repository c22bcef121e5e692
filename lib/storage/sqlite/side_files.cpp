#include "storage/sqlite/side_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/private_file.h"

namespace cfgprof {
namespace {

void match_side_file(const std::string& path, const struct stat& database) {
  // O_PATH, since closing any other kind of descriptor would release SQLite's locks.
  const Result<FileDescriptor> file = open_file(path, O_PATH | O_NOFOLLOW);
  struct stat side{};
  if (!file || ::fstat(file->get(), &side) != 0 || !S_ISREG(side.st_mode) || side.st_nlink != 1) return;
  mode_t mode = database.st_mode & DEFFILEMODE;
  if (side.st_gid != database.st_gid && ::fchownat(file->get(), "", -1, database.st_gid, AT_EMPTY_PATH) != 0) {
    if ((mode & S_IROTH) == 0) mode &= S_IRWXU;
  }
  if ((side.st_mode & ALLPERMS) != mode) ::chmod(path_of_descriptor(*file).c_str(), mode);
}

}  // namespace

void protect_database_files(const std::string& path, bool is_new) {
  const std::string real = real_path(path);  // SQLite follows links before it names the side files
  const Result<FileDescriptor> file = open_file(real, O_PATH | O_NOFOLLOW);
  struct stat database{};
  if (!file || ::fstat(file->get(), &database) != 0 || !S_ISREG(database.st_mode)) return;
  const mode_t narrowed = database.st_mode & private_file_mode();
  if (is_new && narrowed != (database.st_mode & ALLPERMS) &&
      ::chmod(path_of_descriptor(*file).c_str(), narrowed) == 0) {
    database.st_mode = narrowed;
  }
  for (const std::string& side : side_files_beside(real)) match_side_file(side, database);
}

FileDescriptor keep_side_files(const std::string& path) {
  // These are part of SQLite's file format.
  constexpr off_t kWriteVersionAt = 18;
  constexpr char kWalVersion = 2;
  constexpr off_t kSharedLockStart = 0x4000'0002;
  constexpr off_t kSharedLockBytes = 510;
  Result<FileDescriptor> file = open_regular_file(path);
  // Outside WAL mode, the lock would block every writer.
  char version = 0;
  if (!file || ::pread(file->get(), &version, 1, kWriteVersionAt) != 1 || version != kWalVersion) return {};
  // An OFD lock survives when the process closes its other descriptors of the file.
  struct flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = kSharedLockStart, .l_len = kSharedLockBytes};
  ::fcntl(file->get(), F_OFD_SETLK, &lock);
  return std::move(*file);
}

void remove_database_files(const std::string& path) {
  for (const std::string& side : side_files_beside(path)) ::unlink(side.c_str());
  ::unlink(path.c_str());
}

}  // namespace cfgprof
