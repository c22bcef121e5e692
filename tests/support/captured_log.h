#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file.h"
#include "support/check.h"

namespace cfgprof::test {

/// Keeps what the process writes to standard error while this lives.
class CapturedLog {
 public:
  CapturedLog() { ::dup2(copy_.get(), STDERR_FILENO); }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog() { ::dup2(usual_.get(), STDERR_FILENO); }

  [[nodiscard]] std::string text() const { return must(read_file(fmt::format("/proc/self/fd/{}", copy_.get()))); }

 private:
  FileDescriptor usual_{::dup(STDERR_FILENO)};
  FileDescriptor copy_{::memfd_create("log", MFD_CLOEXEC)};
};

}  // namespace cfgprof::test
