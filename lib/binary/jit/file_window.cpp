#include "binary/jit/file_window.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace cfgprof {

FileWindow::FileWindow(int file, std::size_t read_ahead) : file_(file), read_ahead_(read_ahead) {
  struct stat status{};
  if (::fstat(file, &status) == 0) file_size_ = status.st_size;
}

ByteView FileWindow::at(std::uint64_t position, std::size_t size) {
  if (position >= file_size_) return {};
  const std::uint64_t left = file_size_ - position;
  size = std::min(size, left);
  if (position < start_ || position + size > start_ + buffer_.size()) {
    start_ = position;
    buffer_.resize(std::min(std::max(size, read_ahead_), left));
    const ssize_t got = ::pread(file_, buffer_.data(), buffer_.size(), static_cast<off_t>(position));
    buffer_.resize(std::max<ssize_t>(got, 0));
  }
  const ByteView rest = ByteView(buffer_).subspan(position - start_);
  return rest.first(std::min(size, rest.size()));
}

}  // namespace cfgprof
