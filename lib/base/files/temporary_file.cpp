#include "base/files/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <system_error>
#include <utility>

#include "base/process/environment.h"

namespace cfgprof {
namespace {

std::string temporary_folder() {
  if (std::string chosen = environment("TMPDIR"); !chosen.empty()) return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";  // the latter is often held in memory
}

Failure with_remedy(const Error& error) {
  return fail("needs a temporary file in {} ({}); set TMPDIR to a folder with room", temporary_folder(), error.message);
}

std::string make_folder_for_scratch() {
  // The order in which SQLite looks for a temporary folder. /var/tmp comes first because /tmp is often held in memory.
  for (const char* parent : std::initializer_list<const char*>{std::getenv("SQLITE_TMPDIR"), std::getenv("TMPDIR"),
                                                               "/var/tmp", "/tmp", "."}) {
    if (parent == nullptr || *parent == '\0') continue;
    std::string path = real_path(parent) + "/cfgprof-XXXXXX";
    if (::mkdtemp(path.data()) != nullptr) return path;
  }
  return {};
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

ScratchFolder ScratchFolder::make() {
  ScratchFolder folder;
  const std::string path = make_folder_for_scratch();
  if (path.empty()) return folder;
  Result<DeferredStep> removal = DeferredStep::prepare([&](std::uint8_t /*choice*/) {
    std::error_code ignored;
    if (::rmdir(path.c_str()) != 0) std::filesystem::remove_all(path, ignored);  // which follows no link
    return Result<>();
  });
  if (!removal) {
    ::rmdir(path.c_str());
    return folder;
  }
  for (const char* name : {"SQLITE_TMPDIR", "TMPDIR"}) ::setenv(name, path.c_str(), 1);
  folder.path_ = path;
  folder.removal_ = std::move(*removal);
  return folder;
}

}  // namespace cfgprof
