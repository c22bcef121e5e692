#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace cfgprof {

/// Owns a file descriptor.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    other.close();
    return *this;
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { close(); }

  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  void close();

 private:
  int descriptor_ = -1;
};

struct Pipe {
  FileDescriptor read_end;
  FileDescriptor write_end;
};

/// Two connected Unix stream sockets.
struct SocketPair {
  FileDescriptor parent_end;
  FileDescriptor child_end;
};

/// open(2), with close-on-exec.
Result<FileDescriptor> open_file(const std::string& path, int flags, unsigned mode = 0666);
/// Opens a file for reading. Refuses directories, devices and pipes without opening them, since that can block or have
/// effects.
Result<FileDescriptor> open_regular_file(const std::string& path);
Result<Pipe> make_pipe();
Result<SocketPair> make_socket_pair();
/// An anonymous file in memory.
Result<FileDescriptor> make_memory_file(const char* name);

/// A path to the very file that is open, for reopening it, and for calls that refuse an O_PATH or O_TMPFILE descriptor.
std::string path_of_descriptor(const FileDescriptor& file);

/// The absolute path, with links followed. Returns `path` unchanged if there is no such file.
std::string real_path(const std::string& path);

/// Reads until end of file without trusting the file's size, so it works in /proc and /sys too.
Result<std::string> read_file(const std::string& path);
Result<> write_all(int descriptor, std::string_view bytes);

}  // namespace cfgprof
