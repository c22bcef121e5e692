#include "base/files/audience.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <mutex>

#include "base/files/file.h"

namespace cfgprof {
namespace {

std::mutex shown_files_mutex;
Audience shown_files_audience{Audience::Kind::Everybody};

}  // namespace

Audience operator&(const Audience& one, const Audience& other) {
  if (one == Audience::everybody()) return other;
  return other == Audience::everybody() || other == one ? one : Audience();
}

Audience audience_of_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  const bool is_folder = S_ISDIR(status.st_mode);
  if ((status.st_mode & (is_folder ? S_IXGRP : S_IRGRP)) == 0) return {};
  // With an ACL, the group bits are only a mask, and any user can be denied by name.
  if (::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0) return {};
  if ((status.st_mode & (is_folder ? S_IXOTH : S_IROTH)) != 0) return Audience::everybody();
  return {Audience::Kind::Group, status.st_gid};
}

Audience audience_of_path(const std::string& path) {
  Audience audience = Audience::everybody();
  for (std::string part = real_path(path); !part.empty(); part.erase(part.rfind('/'))) {
    if (!part.starts_with('/')) return {};  // there is no such file
    audience = audience & audience_of_file(part);
  }
  return audience;
}

void note_shown_file(const std::string& path) {
  const std::scoped_lock lock(shown_files_mutex);
  if (shown_files_audience != Audience()) shown_files_audience = shown_files_audience & audience_of_path(path);
}

Audience audience_of_shown_files() {
  const std::scoped_lock lock(shown_files_mutex);
  return shown_files_audience;
}

}  // namespace cfgprof
