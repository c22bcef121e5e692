#pragma once

#include "harness.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {

/// Copies of the programs, where any user can run them. programs/target.c explains their steps.
struct Programs {
  explicit Programs(SourceKind kind = SourceKind::Timer) : source(kind) {}

  [[nodiscard]] std::string copy(const std::string& name) const;
  [[nodiscard]] Findings record(User user, std::vector<std::string> command) const;
  /// With look-ahead, each build's samples must also have given traces.
  void check_shares(const Findings& found, const std::map<std::string, double>& expected) const;

  SourceKind source;
  TempDir folder;
  std::string a = copy("target_a");
  std::string b = copy("target_b");
  std::string plugin_a = copy("plugin_a");
  std::string plugin_b = copy("plugin_b");
};

/// Fails with the reason if this machine does not let the user sample with the source.
Result<> check_usable(SourceKind source, User user);

}  // namespace cfgprof::test

#define SKIP_UNLESS_USABLE(source, user) \
  SKIP_UNLESS(check_usable(source, user), Privilege, check_usable(source, user).error().message)
