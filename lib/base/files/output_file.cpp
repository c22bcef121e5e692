#include "base/files/output_file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <tuple>

#include "base/files/file_place.h"
#include "base/process/users.h"

namespace cfgprof {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 16;
constexpr std::uint8_t kCommitForAudience = 1;
constexpr std::uint8_t kCommitForOwner = 2;

/// The new output file while it is being written, which only its owner can read. Errors do not name the file.
class Draft {
 public:
  static Result<Draft> create(FilePlace place) {
    Draft draft(std::move(place));
    const int folder = draft.place_.folder.get();
    // A file with no name leaves nothing behind, whatever ends the process. NFS and FAT do not support them.
    draft.file_ = FileDescriptor(::openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
    if (draft.file_.is_open()) return draft;
    draft.file_ = FileDescriptor(::openat(folder, draft.name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
    if (!draft.file_.is_open()) return fail_with_code(errno);
    draft.is_named_ = true;
    return draft;
  }

  [[nodiscard]] const FileDescriptor& file() const { return file_; }

  Result<> put_in_place(Audience audience, bool replaces) {
    // Sync first: a full disk may show only now, and a power cut must not lose both the old file and the new one.
    if (replaces && ::fdatasync(file_.get()) != 0 && errno != EINVAL) return fail_with_code(errno);
    const int folder = place_.folder.get();
    if (!is_named_ &&
        ::linkat(AT_FDCWD, path_of_descriptor(file_).c_str(), folder, name_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return fail_with_code(errno);
    }
    is_named_ = true;
    set_permissions(audience);
    // NFS reports write errors only at close.
    if (::close(::dup(file_.get())) != 0) return fail_with_code(errno);
    if (::renameat(folder, name_.c_str(), folder, place_.name.c_str()) != 0) return fail_with_code(errno);
    is_named_ = false;
    return {};
  }

  void discard() const {
    if (is_named_) ::unlinkat(place_.folder.get(), name_.c_str(), 0);
  }

 private:
  explicit Draft(FilePlace place) : place_(std::move(place)) {
    std::uint64_t number = ::getpid();
    std::ignore = ::getrandom(&number, sizeof number, GRND_NONBLOCK);
    name_ = fmt::format(".cfgprof-{:x}.part", number);
  }

  /// Failures are ignored, since some file systems have no owners or modes.
  void set_permissions(Audience audience) const {
    const int file = file_.get();
    if (const auto caller = sudo_caller_who_may_write(place_.folder)) {
      std::ignore = ::fchown(file, caller->id, caller->group);
    }
    mode_t mode = audience == Audience::everybody() ? DEFFILEMODE : S_IRUSR | S_IWUSR;
    if (audience.kind == Audience::Kind::Group && ::fchown(file, -1, audience.group) == 0) {
      ::fremovexattr(file, "system.posix_acl_access");  // or the group bits would also enable inherited ACL entries
      mode |= S_IRGRP;
    }
    const mode_t mask = ::umask(0);
    ::umask(mask);
    ::fchmod(file, mode & ~mask);
  }

  FilePlace place_;
  std::string name_;
  FileDescriptor file_;
  bool is_named_ = false;
};

}  // namespace

Result<OutputFile> OutputFile::open(const std::string& path, Audience audience) {
  if (path.empty() || path == "-") {
    return OutputFile(FileDescriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "standard output");
  }
  Result<FilePlace> place = find_place(path);
  if (!place) return fail("cannot write {}: {}", path, place.error().message);

  struct stat existing{};
  const bool exists = ::fstatat(place->folder.get(), place->name.c_str(), &existing, AT_SYMLINK_NOFOLLOW) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    // Append to a file named by a descriptor, since whoever opened it has already chosen whether to truncate it.
    const int flags = O_WRONLY | O_NOCTTY | O_CLOEXEC | (place->names_descriptor ? O_APPEND : O_NOFOLLOW);
    FileDescriptor file(::openat(place->folder.get(), place->name.c_str(), flags));
    if (!file.is_open()) return fail_errno("cannot write {}", path);
    return OutputFile(std::move(file), path);
  }
  if (exists) audience = audience & audience_of_file(path);

  const auto with_path = [&](const Error& error) {
    return fail_with_code(error.system_code, "cannot write " + path).value();
  };
  ASSIGN_OR_RETURN(Draft draft, Draft::create(std::move(*place)).map_error(with_path));
  Result<DeferredStep> placement = DeferredStep::prepare([&](std::uint8_t choice) {
    Result<> placed;
    if (choice != DeferredStep::kAbandon) {
      placed = draft.put_in_place(choice == kCommitForAudience ? audience : Audience(), exists).map_error(with_path);
    }
    draft.discard();
    return placed;
  });
  if (!placement) {
    draft.discard();
    return Failure(placement.error());
  }
  OutputFile output(FileDescriptor(::fcntl(draft.file().get(), F_DUPFD_CLOEXEC, 0)), path);
  output.audience_ = audience;
  output.placement_ = std::move(*placement);
  return output;
}

Result<> OutputFile::write(std::string_view text) {
  buffer_ += text;
  return buffer_.size() < kBufferBytes ? Result<>() : flush();
}

Result<> OutputFile::flush() {
  const Result<> written = write_all(file_.get(), buffer_);
  buffer_.clear();
  if (!written) return fail_with_code(written.error().system_code, "cannot write " + path_);
  return {};
}

Result<> OutputFile::commit(Audience audience) {
  RETURN_IF_ERROR(flush());
  return placement_.take((audience_ & audience) == audience_ ? kCommitForAudience : kCommitForOwner);
}

}  // namespace cfgprof
