#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/profile/call_graph.h"
#include "model/profile/heat.h"

namespace cfgprof {

/// Orders arcs by the time below them, and then by their calls.
inline std::pair<double, Frequency> busyness_of(const CallArc& arc) { return {arc.inclusive_share, arc.count}; }

/// The functions and call arcs of a call graph that a view has room to show.
struct CallSelection {
  std::vector<bool> shows;          // for each node
  std::vector<std::uint32_t> arcs;  // indexes into CallGraph::arcs, ascending

  /// Takes the functions that have most of the time in or below them, make most of the calls or take most of them. Of
  /// the arcs between those it takes the busiest into each function, and then the busiest of all, up to two for each
  /// function.
  static CallSelection of(const CallGraph& graph, std::size_t max_functions);
};

/// The heat steps of a call graph: a function's relative to the one with most time, an arc's to that with most time
/// below it, or without stacks to that with most calls.
class CallHeat {
 public:
  CallHeat(const CallGraph& graph, HeatScale scale);

  [[nodiscard]] unsigned step(const CallNode& node) const { return nodes_.step(weight_of(node.share)); }
  [[nodiscard]] unsigned step(const CallArc& arc) const { return arcs_.step(weight_of(arc)); }

 private:
  [[nodiscard]] Frequency weight_of(double share) const { return Frequency::from_double(share * weight_per_share_); }
  [[nodiscard]] Frequency weight_of(const CallArc& arc) const {
    return has_stacks_ ? weight_of(arc.inclusive_share) : arc.count;
  }

  bool has_stacks_;
  double weight_per_share_;
  HeatMeter nodes_;
  HeatMeter arcs_;
};

/// A count of calls. A plain number begins with "~" if the sampling sources record no calls, so that it is a guess.
std::string calls_text(const CallGraph& graph, const Count& calls);

// The captions of a call graph. Every string is printable.
std::string call_graph_title(const CallGraph& graph);
std::vector<std::string> call_graph_summary(const CallGraph& graph, const CallSelection& selection);

}  // namespace cfgprof
