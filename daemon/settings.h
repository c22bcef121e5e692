#pragma once

#include "collect/collector.h"
#include "network_options.h"
#include "store/retention.h"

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
