#pragma once

#include <span>
#include <string>

#include "model/profile/diff.h"
#include "model/profile/stacks/flame_graph.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// The wide frames as a tree for the terminal; for one function, a tree of its callers and one of its callees.
std::string flame_text(const FlameGraph& flame, const ViewOptions& options);

/// The paths to the frames that changed, as a tree for the terminal. The diff must have a flame graph.
std::string flame_change_text(const Diff& diff, const ViewOptions& options);

/// A standalone picture with no scripts. `preface` is printable lines to put before its own summary.
std::string flame_svg(const FlameGraph& flame, std::span<const std::string> preface = {});

}  // namespace cfgprof
