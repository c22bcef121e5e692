#pragma once

#include <span>
#include <string>

#include "model/profile/heat.h"
#include "model/profile/profile.h"

namespace cfgprof {

// A document is the head, the functions joined by ",\n", and the tail. It comes in pieces so that a large binary's
// functions can be written on several threads, and need never all be in memory.

std::string profile_json_head(const ProfileContext& context);
std::string function_json(const FunctionProfile& function, HeatScale scale);
/// Ends with a newline.
std::string profile_json_tail(std::span<const SkippedFunction> skipped);

}  // namespace cfgprof
