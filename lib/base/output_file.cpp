#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

namespace cfgprof {
namespace {
constexpr std::size_t kBufferBytes = std::size_t{1} << 16;
}

Result<OutputFile> OutputFile::open(const std::string& path) {
  if (path.empty() || path == "-") return OutputFile(FileDescriptor(::dup(STDOUT_FILENO)), "standard output", "");

  struct stat existing{};
  const bool exists = ::lstat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    ASSIGN_OR_RETURN(FileDescriptor file, open_file(path, O_WRONLY | O_CREAT | O_TRUNC));
    return OutputFile(std::move(file), path, "");
  }
  std::string draft_path = fmt::format("{}.{}.part", path, ::getpid());
  Result<FileDescriptor> draft = open_file(draft_path, O_WRONLY | O_CREAT | O_EXCL, exists ? existing.st_mode : 0666);
  if (!draft) return fail_with_code(draft.error().system_code, "cannot write " + path);
  return OutputFile(std::move(*draft), path, std::move(draft_path));
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : file_(std::move(other.file_)),
      path_(std::move(other.path_)),
      draft_path_(std::exchange(other.draft_path_, {})),
      buffer_(std::move(other.buffer_)) {}

OutputFile::~OutputFile() {
  if (!draft_path_.empty()) ::unlink(draft_path_.c_str());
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

Result<> OutputFile::commit() {
  RETURN_IF_ERROR(flush());
  if (!draft_path_.empty() && std::rename(draft_path_.c_str(), path_.c_str()) != 0) {
    return fail_errno("cannot write {}", path_);
  }
  draft_path_.clear();
  return {};
}

}  // namespace cfgprof
