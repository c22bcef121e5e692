#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace cfgprof {

/// Where a command's result goes. A file appears, or replaces an older one, only at `commit`.
class OutputFile {
 public:
  /// An empty path, or "-", is standard output.
  static Result<OutputFile> open(const std::string& path);

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  Result<> write(std::string_view text);
  Result<> commit();

 private:
  OutputFile(FileDescriptor file, std::string path, std::string draft_path)
      : file_(std::move(file)), path_(std::move(path)), draft_path_(std::move(draft_path)) {}
  Result<> flush();

  FileDescriptor file_;
  std::string path_;
  std::string draft_path_;  // empty if written in place, as pipes and devices are
  std::string buffer_;
};

}  // namespace cfgprof
