#pragma once

#include <span>
#include <string>

#include "model/profile/call_graph.h"
#include "model/profile/diff.h"
#include "model/profile/stacks/breakdown.h"
#include "model/profile/summary.h"
#include "model/profile/timeline.h"

namespace cfgprof {

// Each is a whole document, and ends with a newline.

std::string top_json(const Ranking& ranking);
std::string breakdown_json(const Breakdown& breakdown);
std::string builds_json(std::span<const BuildSummary> builds, const Measure& measure);
std::string labels_json(std::span<const LabelSummary> labels);
std::string status_json(const Status& status);
std::string call_graph_json(const CallGraph& graph);
std::string diff_json(const Diff& diff);
std::string timeline_json(const Cfg& function, const Timeline& timeline);

}  // namespace cfgprof
