#pragma once

#include "collect/collector.h"
#include "store/retention.h"

namespace cfgprof {

/// What a reload can change.
struct Settings {
  bool paused = false;
  CollectOptions collect;
  RetentionPolicy retention;
};

}  // namespace cfgprof
