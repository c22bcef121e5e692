#pragma once

#include <string>
#include <vector>

#include "model/profile/call_graph.h"
#include "model/profile/heat.h"

namespace cfgprof {

/// The part of a call graph that a view has room for.
struct CallSelection {
  std::vector<bool> shows;          // for each node
  std::vector<std::uint32_t> arcs;  // in order

  /// Takes the functions that have most of the time, make most of the calls or take most of them. Of the arcs between
  /// those it takes the busiest into each function, and then the busiest of all, up to two for each function.
  static CallSelection of(const CallGraph& graph, std::size_t max_functions);
};

/// Functions are measured against the one with most time, and arcs against the one with most calls.
class CallHeat {
 public:
  CallHeat(const CallGraph& graph, HeatScale scale);

  [[nodiscard]] unsigned step(const CallNode& node) const { return nodes_.step(weight_of(node.share)); }
  [[nodiscard]] unsigned step(const CallArc& arc) const { return arcs_.step(arc.count); }

 private:
  [[nodiscard]] Frequency weight_of(double share) const { return Frequency::from_double(share * weight_per_share_); }

  double weight_per_share_;
  HeatMeter nodes_;
  HeatMeter arcs_;
};

// These are printable.
/// "~" if a profile's counts are guesses, since its sources see no calls; else nothing.
std::string_view guess_mark(const CallGraph& graph);

std::string call_graph_title(const CallGraph& graph);
std::vector<std::string> call_graph_summary(const CallGraph& graph, const CallSelection& selection);

}  // namespace cfgprof
