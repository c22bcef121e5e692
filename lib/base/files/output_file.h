#pragma once

#include <string>
#include <string_view>

#include "base/files/audience.h"
#include "base/files/deferred_step.h"
#include "base/files/file.h"

namespace cfgprof {

/// Where a command's result goes. A file appears, or replaces an older one, whole and only at `commit`, even if the
/// process has been confined since `open`. Pipes and devices are written as they are.
class OutputFile {
 public:
  /// An empty path, or "-", is standard output. A link stays, and its target is replaced. The new file is for no more
  /// than `audience`, nor for more than the file that it replaces; under sudo it is the calling user's, in a folder
  /// which that user may write. Call this before any thread starts.
  static Result<OutputFile> open(const std::string& path, Audience audience);

  Result<> write(std::string_view text);
  /// If `audience` lacks some of those whom the file was opened for, it becomes its owner's alone.
  Result<> commit(Audience audience);

 private:
  OutputFile(FileDescriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  Result<> flush();

  FileDescriptor file_;
  std::string path_;
  Audience audience_;
  DeferredStep placement_;
  std::string buffer_;
};

}  // namespace cfgprof
