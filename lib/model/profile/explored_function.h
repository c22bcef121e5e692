#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "model/profile/profile.h"
#include "model/profile/timeline.h"

namespace cfgprof {

/// All that the explorer shows of one function.
struct ExploredFunction {
  ProfileContext context;
  FunctionProfile function;
  std::string why_no_source;
  std::optional<Result<Timeline>> timeline{};  // absent if none was tried
};

}  // namespace cfgprof
