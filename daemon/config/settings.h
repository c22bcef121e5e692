#pragma once

#include "collect/session/collector.h"
#include "daemon/config/network_options.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

/// The daemon's settings, from its configuration file and command line. A reload replaces them.
struct Settings {
  bool paused = false;
  CollectOptions collect;
  RetentionPolicy retention;
  NetworkOptions network_options;
  NetworkSettings network;  // derived from `network_options`
};

}  // namespace cfgprof
