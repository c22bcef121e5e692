#pragma once

#include <string>
#include <string_view>

#include "base/files/audience.h"
#include "base/files/deferred_step.h"
#include "base/files/file.h"

namespace cfgprof {

/// The file or stream that a command writes its result to. A file appears, or replaces an older one, whole and only at
/// `commit`, even if the process has been confined since `open`. Pipes and devices are written as they are.
class OutputFile {
 public:
  /// An empty path, or "-", is standard output. A link stays, and its target is replaced. The new file has no more
  /// readers than `audience`, or than the file that it replaces. Under sudo it belongs to the calling user, if that
  /// user may write the folder. Call this before any thread starts.
  static Result<OutputFile> open(const std::string& path, Audience audience);

  Result<> write(std::string_view text);
  /// Puts the file in place. If `audience` is narrower than the one given to `open`, only the owner may read it.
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
