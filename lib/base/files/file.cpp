#include "base/files/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

namespace cfgprof {

void FileDescriptor::close() {
  if (is_open()) ::close(std::exchange(descriptor_, -1));
}

Result<FileDescriptor> open_file(const std::string& path, int flags, unsigned mode) {
  FileDescriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file.is_open()) return fail_errno("cannot open {}", path);
  return file;
}

Result<FileDescriptor> open_regular_file(const std::string& path) {
  ASSIGN_OR_RETURN(const FileDescriptor handle, open_file(path, O_PATH));
  struct stat status{};
  if (::fstat(handle.get(), &status) != 0) return fail_errno("cannot examine {}", path);
  if (!S_ISREG(status.st_mode)) {
    return fail("{} is {}", path, S_ISDIR(status.st_mode) ? "a directory, not a file" : "not a regular file");
  }
  // Reopening the handle, not the path, leaves no moment in which the path could come to name something else.
  // Without O_NONBLOCK, the file's owner could hold the call up for 45 s with a lease.
  FileDescriptor file(::open(path_of_descriptor(handle).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file.is_open()) return fail_errno("cannot open {}", path);
  return file;
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  return Pipe{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Result<SocketPair> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("cannot make a socket");
  return SocketPair{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Result<FileDescriptor> make_memory_file(const char* name) {
  FileDescriptor file(::memfd_create(name, MFD_CLOEXEC));
  if (!file.is_open()) return fail_errno("cannot make a file in memory");
  return file;
}

std::string path_of_descriptor(const FileDescriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return ::realpath(path.c_str(), real.data()) != nullptr ? real.data() : path;
}

Result<std::string> read_file(const std::string& path) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_file(path, O_RDONLY));
  std::string content;
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): read() fills it
  while (true) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), buffer.size()));
    if (got < 0) return fail_errno("cannot read {}", path);
    if (got == 0) return content;
    content.append(buffer.data(), got);
  }
}

Result<> write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) return fail_errno("cannot write");
    bytes.remove_prefix(written);
  }
  return {};
}

}  // namespace cfgprof
