#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/profile/call_graph.h"
#include "model/profile/profile.h"
#include "model/profile/timeline.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function as an annotated listing, for a terminal or a pipe.
std::string cfg_text(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

/// A function's source lines for a terminal, each with its heat and the taken rates of its conditional jumps.
std::string source_text(const ProfileContext& context, const FunctionProfile& function,
                        const std::map<ElfAddress, std::uint64_t>& samples, const ViewOptions& options);

/// A listing of each function with its callers and its callees.
std::string call_graph_text(const CallGraph& graph, const ViewOptions& options);

/// What was simulated, on what, how fast it ran, and what a simulation leaves out. Every line is printable.
std::vector<std::string> timeline_summary(const Timeline& timeline);

/// The summary, a row for each execution under a cycle ruler, and each instruction's average waits.
std::string timeline_text(const FunctionProfile& function, const Timeline& timeline, const ViewOptions& options);

}  // namespace cfgprof
