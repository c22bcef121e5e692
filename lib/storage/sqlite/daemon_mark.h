#pragma once

#include <optional>
#include <string>

#include "base/files/file.h"
#include "model/profile/summary.h"

namespace cfgprof {

/// Tells readers that a daemon is writing a database, by locks on the empty file DATABASE-daemon. Unlike a pid file,
/// locks vanish however the daemon ends, and changing them needs no disk space.
class DaemonMark {
 public:
  explicit DaemonMark(std::string database) : database_(std::move(database)) {}
  DaemonMark(const DaemonMark&) = delete;
  DaemonMark& operator=(const DaemonMark&) = delete;
  ~DaemonMark();

  /// Takes the locks, or updates them.
  Result<> show(bool paused);

 private:
  std::string database_;
  std::string path_;
  FileDescriptor file_;
};

/// A daemon that is writing this database, if any. Calling it drops the locks of the process's own DaemonMark.
std::optional<DaemonSummary> find_daemon(const std::string& database);

}  // namespace cfgprof
