#pragma once

#include "collect/options.h"
#include "daemon/network/messages.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

/// The daemon's settings, from its configuration file and command line. A reload replaces them.
struct Settings {
  bool paused = false;
  CollectOptions collect;
  RetentionPolicy retention;
  NetworkSettings network;
  std::string token_file;
  std::string password_file;  // for ClickHouse
};

/// Puts the secrets into `settings.network`, from the named files or else from systemd's credentials. Fails if one
/// that is needed is missing.
Result<> read_secrets(Settings& settings);

/// Whether the daemon's group is meant to read what it collects: the group is `cfgprof`, or the daemon runs in a
/// systemd unit with a StateDirectory. A daemon run by hand has its user's group, which may include every user.
/// Call it from the main thread only.
bool runs_as_service();

}  // namespace cfgprof
