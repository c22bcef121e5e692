#pragma once

#include "collect/collector.h"

namespace cfgprof {

/// What a reload can change.
struct Settings {
  CollectOptions collect;
};

}  // namespace cfgprof
