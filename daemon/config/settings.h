#pragma once

#include "collect/session/collector.h"
#include "daemon/config/network_options.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

/// What a reload can change.
struct Settings {
  bool paused = false;
  CollectOptions collect;
  RetentionPolicy retention;
  NetworkOptions network_options;
  NetworkSettings network;  // follows from those
};

}  // namespace cfgprof
