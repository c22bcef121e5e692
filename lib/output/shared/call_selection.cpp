#include "output/shared/call_selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "model/profile/doubt.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxArcsPerFunction = 2;

std::vector<double> node_importance(const CallGraph& graph) {
  double total = 0;
  std::vector<double> calls(graph.nodes.size());
  std::vector<double> time_with_focus(graph.nodes.size());
  for (const CallArc& arc : graph.arcs) {
    // A call that no sample recorded may be only a static guess, so it counts for less.
    const double weight = arc.count.to_double() * (arc.observed > 0 ? 1 : 0.1);
    total += weight;
    calls[arc.caller] += weight;
    time_with_focus[arc.caller] += arc.inclusive_share;
    if (!arc.callee) continue;
    calls[*arc.callee] += weight;
    time_with_focus[*arc.callee] += arc.inclusive_share;
  }
  std::vector<double> importance;
  importance.reserve(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    importance.push_back((graph.focus ? time_with_focus[i] : graph.nodes[i].share + graph.nodes[i].inclusive_share) +
                         share_of(calls[i], total));
  }
  if (graph.focus) importance[*graph.focus] = std::numeric_limits<double>::max();
  return importance;
}

/// The factor that turns a share of the time into a number of samples. A static estimate gets an arbitrary large one.
double weight_per_share(const CallGraph& graph) {
  if (graph.counts == CountKind::Static || graph.nodes.empty()) return 0x1p30;
  // Rows such as [kernel] have time but no samples.
  const auto sampled = std::ranges::find_if(graph.nodes, [](const CallNode& node) { return node.samples > 0; });
  return sampled == graph.nodes.end() ? 0 : share_of(static_cast<double>(sampled->samples), sampled->share);
}

bool guesses_calls(const CallGraph& graph) {
  return graph.counts != CountKind::Static && !records_calls(graph.sources);
}

bool has_ranges(const CallGraph& graph) {
  return std::ranges::any_of(graph.nodes, [](const CallNode& node) { return !is_well_known(node.calls); }) ||
         std::ranges::any_of(graph.arcs, [](const CallArc& arc) { return !is_well_known(Count::of(arc)); });
}

std::string call_counts_line(const CallGraph& graph) {
  if (guesses_calls(graph)) return "Counts (~) are guesses, since these samples do not record calls";
  const CountKind counts = graph.counts;
  if (counts == CountKind::Estimated && !graph.measure.is_time()) {
    return "Counts are derived from this event's samples, so they may differ from calls";
  }
  if (counts == CountKind::Static)
    return "Counts are static estimates, from the code alone, per 2^20 calls of each function with no caller";
  return counts == CountKind::Estimated ? "Counts are estimates of calls, made from samples"
                                        : "Counts are calls, scaled from a hardware counter";
}

}  // namespace

CallSelection CallSelection::of(const CallGraph& graph, std::size_t max_functions) {
  const std::vector<double> importance = node_importance(graph);
  std::vector<std::uint32_t> nodes(graph.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::stable_sort(nodes, std::greater(), [&](std::uint32_t node) { return importance[node]; });
  nodes.resize(std::min(nodes.size(), max_functions));
  CallSelection selection{.shows = std::vector<bool>(graph.nodes.size())};
  for (const std::uint32_t node : nodes) selection.shows[node] = true;

  std::vector<std::uint32_t> arcs;
  for (std::uint32_t i = 0; i < graph.arcs.size(); ++i) {
    const CallArc& arc = graph.arcs[i];
    if (selection.shows[arc.caller] && selection.shows[arc.callee.value_or(arc.caller)]) arcs.push_back(i);
  }
  std::ranges::stable_sort(arcs, std::greater(), [&](std::uint32_t arc) { return busyness_of(graph.arcs[arc]); });
  std::vector<bool> reached(graph.nodes.size());
  std::vector<std::uint32_t> others;
  for (const std::uint32_t arc : arcs) {
    const std::optional<std::uint32_t> callee = graph.arcs[arc].callee;
    const bool is_first = callee && callee != graph.arcs[arc].caller && !reached[*callee];
    (is_first ? selection.arcs : others).push_back(arc);
    if (is_first) reached[*callee] = true;
  }
  const std::size_t room = kMaxArcsPerFunction * std::min(max_functions, SIZE_MAX / kMaxArcsPerFunction);
  others.resize(std::min(others.size(), room - selection.arcs.size()));
  selection.arcs.insert(selection.arcs.end(), others.begin(), others.end());
  std::ranges::sort(selection.arcs);
  return selection;
}

CallHeat::CallHeat(const CallGraph& graph, HeatScale scale)
    : has_stacks_(graph.has_stacks),
      weight_per_share_(weight_per_share(graph)),
      nodes_(weight_of(graph.nodes.empty() ? 0 : graph.nodes.front().share), scale),
      arcs_(graph.arcs.empty() ? Frequency() : weight_of(std::ranges::max(graph.arcs, {}, busyness_of)), scale) {}

std::string calls_text(const CallGraph& graph, const Count& calls) {
  return (guesses_calls(graph) && is_well_known(calls) ? "~" : "") + count_text(calls);
}

std::string call_graph_title(const CallGraph& graph) {
  return graph.focus ? "Calls to and from " + brief_name(graph.nodes[*graph.focus].function.name) : "Call graph";
}

std::vector<std::string> call_graph_summary(const CallGraph& graph, const CallSelection& selection) {
  std::vector<std::string> lines;
  if (graph.window) {
    lines.push_back(
        fmt::format("From {} samples, recorded from {}", source_names(graph.sources), window_text(*graph.window)));
  }
  if (std::string caption = caption_of(graph.measure); !caption.empty()) lines.push_back(std::move(caption));
  lines.push_back(call_counts_line(graph).append(has_ranges(graph) ? kRangesNote : ""));
  lines.push_back(counted(graph.nodes.size(), "function") + ", " + counted(graph.arcs.size(), "edge"));
  const auto some = [](std::size_t number, std::string_view noun) { return number > 0 ? counted(number, noun) : ""; };
  const std::array<std::string, 2> hidden{some(std::ranges::count(selection.shows, false), "function"),
                                          some(graph.arcs.size() - selection.arcs.size(), "edge")};
  if (const std::string text = joined(hidden, " and "); !text.empty()) {
    lines.push_back("Left out: " + text + "; a larger --max-blocks shows them");
  }
  return lines;
}

}  // namespace cfgprof
