#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "base/time.h"

namespace cfgprof {

// Naming functions means parsing other people's binaries. That is left to a short-lived process without sockets or
// secrets, so a binary that crashes it or keeps it busy costs one answer.

/// The name under which the daemon is run for that.
constexpr const char* kProfileReader = "cfgprof-reader";

enum class ProfileView : char {
  HotFunctions = 'f',  // as metrics
  Pprof = 'p',
};

/// Of the samples stored since that time.
Result<std::string> read_profile(const std::string& database, ProfileView view, Timestamp since);

/// The whole of that program, given its arguments.
[[noreturn]] void run_profile_reader(std::span<char* const> arguments);

}  // namespace cfgprof
