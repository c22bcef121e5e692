#pragma once

#include "model/code/address.h"

namespace cfgprof {

/// An indirect jump that was seen taken at run time.
struct ObservedJump {
  ElfAddress from{};
  ElfAddress to{};
};

}  // namespace cfgprof
