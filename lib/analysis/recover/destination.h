#pragma once

#include <optional>
#include <string_view>

#include "model/code/address.h"

namespace cfgprof {

/// Where a call or a jump out of a function leads.
struct Destination {
  std::string_view import;  // the symbol that the loader binds it to
  std::optional<ElfAddress> address;
};

/// An indirect jump and a target that it had at run time.
struct ObservedJump {
  ElfAddress from{};
  ElfAddress to{};
};

}  // namespace cfgprof
