#include "analysis/derive/call_graph_builder.h"

#include <algorithm>
#include <numeric>

#include "base/number_text.h"
#include "graph/digraph.h"
#include "model/code/static_estimate.h"

namespace cfgprof {
namespace {

bool is_named_by_address(const FunctionName& function) { return function.name.find("+0x") != std::string::npos; }

/// Drops the nodes that are neither wanted nor on an arc. Sorts nodes by falling share, and arcs by caller and count.
void prune_and_sort(CallGraph& graph, std::vector<bool> wanted) {
  for (const CallArc& arc : graph.arcs) wanted[arc.caller] = wanted[arc.callee.value_or(arc.caller)] = true;
  std::vector<std::uint32_t> order(graph.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::uint32_t node) { return !wanted[node]; });
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t node) {
    return std::tuple(graph.nodes[node].share, graph.nodes[node].inclusive_share, graph.nodes[node].calls.value);
  });
  std::vector<std::uint32_t> new_index(graph.nodes.size());
  std::vector<CallNode> nodes;
  for (const std::uint32_t node : order) {
    new_index[node] = static_cast<std::uint32_t>(nodes.size());
    nodes.push_back(std::move(graph.nodes[node]));
  }
  graph.nodes = std::move(nodes);
  if (graph.focus) graph.focus = new_index[*graph.focus];
  for (CallArc& arc : graph.arcs) {
    arc.caller = new_index[arc.caller];
    if (arc.callee) arc.callee = new_index[*arc.callee];
  }
  std::ranges::stable_sort(graph.arcs, {}, [](const CallArc& arc) {
    return std::tuple(arc.caller, ~arc.count.value(), -arc.inclusive_share);
  });
}

}  // namespace

CallerProfile CallerProfile::of(const Module& module, FunctionProfile function) {
  double instructions = 0;
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    instructions += function.blocks[i].count.to_double() * function.cfg.blocks[i].instruction_count;
  }
  std::vector<bool> is_unsampled_cold;
  is_unsampled_cold.reserve(function.calls.size());
  for (const CallProfile& call : function.calls) {
    const BlockProfile& block = function.blocks[index_of(call.block)];
    is_unsampled_cold.push_back(block.samples == 0 &&
                                (block.infrequent || function.cfg.block(call.block).end == BlockEnd::NoReturn));
  }
  return {.function = {module, std::move(function.cfg.name), function.cfg.address},
          .samples = function.samples,
          .share = function.share,
          .instructions = instructions,
          .entries = {function.entries, function.entries_interval},
          .calls = std::move(function.calls),
          .is_unsampled_cold = std::move(is_unsampled_cold)};
}

void CallGraphBuilder::ArcTotals::add(const CallProfile& call, const CallTarget& target) {
  is_counted = true;
  count += target.count.to_double();
  if (target.count_interval) {
    const CountInterval sum = count_interval.value_or(CountInterval{});
    count_interval = CountInterval{sum.low + target.count_interval->low, sum.high + target.count_interval->high};
  }
  site_count += call.count.to_double();
  const Interval share = target.share_interval.value_or(Interval{target.share, target.share});
  share_ends.low += share.low * call.count.to_double();
  share_ends.high += share.high * call.count.to_double();
  observed = saturating_add(observed, target.observed);
}

CallArc CallGraphBuilder::ArcTotals::arc(std::uint32_t caller, std::optional<std::uint32_t> callee,
                                         bool is_indirect) const {
  CallArc result{.caller = caller,
                 .callee = callee,
                 .is_indirect = is_indirect,
                 .count = Frequency::from_double(count),
                 .count_interval = count_interval,
                 .share = site_count > 0 ? std::min(count / site_count, 1.0) : 1,
                 .observed = observed,
                 .inclusive_share = std::min(inclusive_share, 1.0),
                 .is_counted = is_counted};
  if (is_indirect && callee && is_counted) {
    result.share_interval = site_count > 0 ? Interval{std::min(share_ends.low / site_count, result.share),
                                                      std::clamp(share_ends.high / site_count, result.share, 1.0)}
                                           : Interval{};
  }
  return result;
}

std::uint32_t CallGraphBuilder::node_for(const FunctionName& function) {
  const auto [entry, is_new] =
      index_.try_emplace({function.module.identity, function.address, function.address ? "" : function.name},
                         static_cast<std::uint32_t>(nodes_.size()));
  if (is_new) nodes_.push_back({.value = {.function = function}});
  // A caller may know the name under which it imports a function that has no symbol.
  FunctionName& known = nodes_[entry->second].value.function;
  if (is_named_by_address(known) && !is_named_by_address(function)) known.name = function.name;
  return entry->second;
}

void CallGraphBuilder::add(const CallerProfile& caller) {
  const std::uint32_t from = node_for(caller.function);
  nodes_[from].value.samples = caller.samples;
  nodes_[from].value.share = caller.share;
  nodes_[from].instructions = caller.instructions;
  // A static profile's entries are only its scale.
  nodes_[from].has_own_entries = caller.entries.interval.has_value();
  if (nodes_[from].has_own_entries) nodes_[from].value.calls = caller.entries;
  for (std::size_t site = 0; site < caller.calls.size(); ++site) {
    const CallProfile& call = caller.calls[site];
    if (!call.is_tail) nodes_[from].sites[call.at] = call.is_indirect;
    const auto add_arc = [&](std::optional<std::uint32_t> to, const CallTarget& target) {
      ArcTotals& totals = nodes_[from].arcs[{to, call.is_indirect}];
      totals.add(call, target);
      totals.is_unsampled_cold = totals.is_unsampled_cold && caller.is_unsampled_cold[site];
    };
    if (call.targets.empty())
      add_arc(std::nullopt, {.count = call.count, .count_interval = call.count_interval, .share = 1});
    for (const CallTarget& target : call.targets) add_arc(node_for(target.function), target);
  }
}

void CallGraphBuilder::add_stacks(const StackCalls& stacks, double total) {
  std::vector<std::optional<std::uint32_t>> node_of;
  node_of.reserve(stacks.functions.size());
  for (const StackCalls::Function& function : stacks.functions) {
    if (function.is_marker() || function.is_stub) {
      node_of.emplace_back();
      continue;
    }
    const std::uint32_t node = node_for(function.name);
    node_of.emplace_back(node);
    nodes_[node].value.inclusive_share = std::min(share_of(function.inclusive, total), 1.0);
  }
  for (const StackCalls::Call& call : stacks.calls) {
    if (!node_of[call.caller] || !node_of[call.callee]) continue;
    Node& caller = nodes_[*node_of[call.caller]];
    const auto site = caller.sites.lower_bound(call.site);
    const bool is_indirect = site != caller.sites.end() && call.is_made_at(site->first) && site->second &&
                             stacks.functions[call.callee].name.module.kind != ModuleKind::Kernel;
    caller.arcs[{node_of[call.callee], is_indirect}].inclusive_share += share_of(call.cost, total);
  }
  // Own time comes from ticks, which keep what stacks lose when they are folded.
  for (Node& node : nodes_) node.value.inclusive_share = std::max(node.value.inclusive_share, node.value.share);
}

/// Returns the nodes in reverse postorder. The depth-first searches start at functions that nothing calls, then in
/// cycles that nothing enters. Sets `runs` to 1 for each such root.
std::vector<std::uint32_t> CallGraphBuilder::callers_first(std::vector<double>& runs) const {
  Digraph graph;
  std::vector<bool> called(nodes_.size());
  for (std::uint32_t caller = 0; caller < nodes_.size(); ++caller) {
    for (const auto& [target, totals] : nodes_[caller].arcs) {
      if (!target.first || *target.first == caller) continue;
      graph.targets.push_back(*target.first);
      called[*target.first] = true;
    }
    graph.finish_node();
  }
  std::vector<std::uint32_t> roots(nodes_.size());
  std::iota(roots.begin(), roots.end(), 0);
  std::ranges::stable_partition(roots, [&](std::uint32_t node) { return !called[node]; });

  std::vector<std::uint32_t> order;
  std::vector<bool> visited(nodes_.size());
  for (const std::uint32_t root : roots) {
    if (!visited[root]) runs[root] = 1;
    add_in_postorder(graph, root, visited, order);
  }
  std::ranges::reverse(order);
  return order;
}

void CallGraphBuilder::propagate_static_counts() {
  constexpr double kMaxRuns = 1e200;  // keeps every product finite
  std::vector<double> runs(nodes_.size());
  double instructions = 0;
  for (const std::uint32_t index : callers_first(runs)) {
    Node& node = nodes_[index];
    const double scale = std::min(runs[index], kMaxRuns);
    node.instructions *= scale;
    instructions += node.instructions;
    for (auto& [target, totals] : node.arcs) {
      totals.count *= scale;
      totals.site_count *= scale;
      totals.is_unsampled_cold = false;
      if (target.first) runs[*target.first] += totals.count / StaticEstimate::kEntry.to_double();
    }
  }
  for (Node& node : nodes_) node.value.share = instructions > 0 ? node.instructions / instructions : 0;
}

double CallGraphBuilder::calls_per_observation(const Node& caller) {
  double calls = 0;
  double observations = 0;
  for (const auto& [target, totals] : caller.arcs) {
    if (totals.observed > 0) calls += totals.count;
    observations += static_cast<double>(totals.observed);
  }
  return observations > 0 ? calls / observations : 0;
}

CallGraph CallGraphBuilder::finish(const std::optional<FunctionName>& focus) && {
  CallGraph graph;
  if (focus) graph.focus = node_for(*focus);
  std::vector<bool> wanted;
  for (Node& node : nodes_) {
    wanted.push_back(focus ? graph.focus == graph.nodes.size() : node.value.share > 0);
    graph.nodes.push_back(std::move(node.value));
  }
  for (std::uint32_t caller = 0; caller < nodes_.size(); ++caller) {
    // A call that was never observed, with less than one observation's count, is only a remnant of the static prior.
    const double min_count = std::max(calls_per_observation(nodes_[caller]), 0.5);
    for (const auto& [target, totals] : nodes_[caller].arcs) {
      const auto [callee, is_indirect] = target;
      const bool is_unlikely =
          totals.count < min_count || (totals.is_unsampled_cold && (!callee || graph.nodes[*callee].samples == 0));
      if (totals.observed == 0 && totals.inclusive_share == 0 && is_unlikely) continue;
      const CallArc arc = totals.arc(caller, callee, is_indirect);
      if (callee && !nodes_[*callee].has_own_entries) graph.nodes[*callee].calls += Count::of(arc);
      if (!focus || graph.focus == caller || graph.focus == callee) graph.arcs.push_back(arc);
    }
  }
  prune_and_sort(graph, std::move(wanted));
  return graph;
}

}  // namespace cfgprof
