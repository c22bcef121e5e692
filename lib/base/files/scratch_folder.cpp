#include "base/files/scratch_folder.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <system_error>
#include <utility>

namespace cfgprof {
namespace {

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
