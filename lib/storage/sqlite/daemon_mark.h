#pragma once

#include <optional>
#include <string>

#include "base/files/file.h"
#include "model/profile/summary.h"

namespace cfgprof {

/// Shows readers that a daemon looks after a database, by locks on the empty file DATABASE-daemon. The kernel drops
/// them however the daemon ends, and changing them needs no room on the disk.
class DaemonMark {
 public:
  explicit DaemonMark(std::string database) : database_(std::move(database)) {}
  DaemonMark(const DaemonMark&) = delete;
  DaemonMark& operator=(const DaemonMark&) = delete;
  ~DaemonMark();

  Result<> show(bool paused);

 private:
  std::string database_;
  std::string path_;
  FileDescriptor file_;
};

/// One of the daemons that look after this database, if there is any. Not for a daemon to call.
std::optional<DaemonSummary> find_daemon(const std::string& database);

}  // namespace cfgprof
