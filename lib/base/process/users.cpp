#include "base/process/users.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text_fields.h"

namespace cfgprof {
namespace {

std::optional<unsigned> id_in_environment(const char* name) {
  const char* const value = ::secure_getenv(name);
  return parse_number<unsigned>(value == nullptr ? "" : value);
}

}  // namespace

std::vector<gid_t> groups_of(const User& user) {
  passwd entry{};
  passwd* known = nullptr;
  std::array<char, 16'384> text{};
  ::getpwuid_r(user.id, &entry, text.data(), text.size(), &known);
  if (known == nullptr) return {user.group};
  int count = 0;
  ::getgrouplist(known->pw_name, user.group, nullptr, &count);
  std::vector<gid_t> groups(count);
  if (::getgrouplist(known->pw_name, user.group, groups.data(), &count) < 0) return {user.group};
  groups.resize(count);
  return groups;
}

std::optional<User> sudo_caller() {
  const std::optional<unsigned> id = id_in_environment("SUDO_UID");
  if (::geteuid() != 0 || !id || *id == 0) return std::nullopt;
  return User{*id, id_in_environment("SUDO_GID").value_or(::getegid())};
}

std::optional<User> sudo_caller_who_may_write(const FileDescriptor& folder) {
  const std::optional<User> caller = sudo_caller();
  struct stat status{};
  if (!caller || ::fstat(folder.get(), &status) != 0) return std::nullopt;
  const bool may_write =
      status.st_uid == caller->id || (status.st_mode & S_IWOTH) != 0 ||
      ((status.st_mode & S_IWGRP) != 0 && std::ranges::count(groups_of(*caller), status.st_gid) != 0);
  return may_write ? caller : std::nullopt;
}

}  // namespace cfgprof
