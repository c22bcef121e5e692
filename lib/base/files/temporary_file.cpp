#include "base/files/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace cfgprof {
namespace {

std::string temporary_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";  // the latter is often held in memory
}

Failure with_remedy(const Error& error) {
  return fail("needs a temporary file in {} ({}); set TMPDIR to a folder with room", temporary_folder(), error.message);
}

}  // namespace

Result<FileDescriptor> make_temporary_file() {
  std::string path = temporary_folder() + "/cfgprof-XXXXXX";
  FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) return with_remedy(fail_errno("cannot create it").value());
  ::unlink(path.c_str());
  return file;
}

Result<> write_temporary(const FileDescriptor& file, std::string_view bytes) {
  const Result<> written = write_all(file.get(), bytes);
  return written ? written : with_remedy(written.error());
}

}  // namespace cfgprof
