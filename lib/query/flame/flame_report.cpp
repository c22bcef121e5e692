#include "query/flame/flame_report.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/number_text.h"
#include "model/profile/stacks/time_profile.h"
#include "query/flame/frame_merger.h"
#include "query/flame/tree_search.h"
#include "query/names/function_lookup.h"
#include "query/names/name_match.h"
#include "query/stacks/call_tree.h"
#include "query/stacks/selected_stacks.h"
#include "query/summary/unnamed_code.h"

namespace cfgprof {
namespace {

FlameKind flame_kind_of(const Module& module) {
  switch (module.kind) {
    case ModuleKind::Kernel:
      return FlameKind::Kernel;
    case ModuleKind::Jit:
    case ModuleKind::Anonymous:
      return FlameKind::Jit;
    case ModuleKind::Unsampled:
      return FlameKind::Marker;
    case ModuleKind::File:
    case ModuleKind::Vdso:
      break;
  }
  return FlameKind::Code;
}

std::string_view why_frame_has_no_graph(const Module& module, bool is_function) {
  switch (module.kind) {
    case ModuleKind::Kernel:
      return is_function ? "No graph: the kernel's code is not recorded." : "Time in the kernel, in no known function.";
    case ModuleKind::Jit:
      return "No graph: the runtime gave this code's name but not its bytes, which a jitdump has.";
    case ModuleKind::Anonymous:
      return "No graph: no file holds this code, and its runtime did not name it.";
    case ModuleKind::Unsampled:
      return "User time that was counted, but could not be sampled.";
    case ModuleKind::File:
    case ModuleKind::Vdso:
      break;
  }
  if (is_function) return "No graph: its binary is not in the selection.";
  return "No graph: this code is in no known function, or its binary cannot be read.";
}

/// A graph with no frames yet. A function's place in it is one more than in the tree.
FlameGraph empty_flame(const CallTree& tree) {
  FlameGraph flame{.functions = {flame_root()},
                   .whole = flame_amount(tree, tree.total),
                   .window = tree.window,
                   .measure = tree.measure};
  for (const TreeFunction& function : tree.functions) flame.functions.push_back(flame_function(tree, function));
  return flame;
}

/// For each function of the graph, the one that stands for it when paths merge. A tree lists an inlined function once
/// for each function that holds it.
std::vector<std::uint32_t> merged_copies(const FlameGraph& flame) {
  std::map<std::pair<std::string_view, std::string_view>, std::uint32_t> first_copies;
  std::vector<std::uint32_t> merged;
  merged.reserve(flame.functions.size());
  for (const FlameFunction& function : flame.functions) {
    const auto own = static_cast<std::uint32_t>(merged.size());
    merged.push_back(function.is_inlined ? first_copies.try_emplace({function.name, function.binary}, own).first->second
                                         : own);
  }
  return merged;
}

bool has_imported_run(const Catalogue& catalogue) {
  // If the query fails, only a piece of advice is lost.
  const std::vector<StoredRun> runs =
      catalogue.database()->local_runs(catalogue.query().selection).value_or(std::vector<StoredRun>());
  return std::ranges::any_of(runs, &StoredRun::is_import);
}

/// A tree has one name for each function. Only the binaries have its others, such as those of functions folded into it.
Result<std::vector<std::uint32_t>> find_by_any_name(const Catalogue& catalogue, const CallTree& tree,
                                                    const std::string& name, const Progress& progress) {
  Result<std::vector<std::uint32_t>> found = find_in_tree(tree, name);
  const auto has_name = [&](const TreeFunction& each) { return match_name(each.name, name) < NameMatch::Similar; };
  if (found || (!is_address_in_tree(tree, name) && std::ranges::any_of(tree.functions, has_name))) return found;
  const std::optional<std::string> place = place_of_function(catalogue, name, progress);
  if (!place) return found;
  Result<std::vector<std::uint32_t>> at_place = find_in_tree(tree, *place);
  return at_place ? at_place : found;
}

}  // namespace

Result<CallTree> load_flame_tree(const Catalogue& catalogue, const Progress& progress) {
  ASSIGN_OR_RETURN(CallTree tree, load_call_tree(catalogue, progress));
  for (TreeFunction& function : tree.functions) {
    if (function.binary && !is_chosen(catalogue, tree.binaries[*function.binary])) function.has_graph = false;
  }
  return tree;
}

std::vector<std::string> flame_notes(const Catalogue& catalogue, const CallTree& tree) {
  std::vector<std::string> notes = unnamed_code_notes(catalogue);
  notes.insert(notes.end(), tree.notes.begin(), tree.notes.end());
  if (const double share = truncated_share_of(tree); share > 0.5 && has_imported_run(catalogue)) {
    notes.push_back(
        fmt::format("{} of the stacks are truncated; `perf record -g` needs frame pointers, and `perf record "
                    "--call-graph dwarf` does not",
                    percent(share)));
  }
  return notes;
}

FlameFunction flame_function(const CallTree& tree, const TreeFunction& function) {
  if (!function.binary) {
    return {.name = function.name,
            .note = function.name == marker_name(FrameKind::Truncated)
                        ? "The outer callers of these stacks were not found."
                        : "Frames that were left out, to keep within the limits on stacks."};
  }
  const Module& module = tree.binaries[*function.binary];
  FlameFunction shown{.name = function.name, .kind = flame_kind_of(module), .is_inlined = function.is_inlined};
  if (shown.kind != FlameKind::Marker) shown.binary = tree.names(module);
  if (module.kind == ModuleKind::Jit) shown.family = family_of(tree, function);
  if (function.address && function.has_graph) {
    shown.graph = function_key(module, *function.address);
  } else {
    shown.note = why_frame_has_no_graph(module, function.address.has_value());
  }
  return shown;
}

FlameGraph flame_of(const CallTree& tree) {
  FrameMerger merger(0);
  std::vector<std::uint32_t> frame_of;
  frame_of.reserve(tree.nodes.size());
  for (const TreeNode& node : tree.nodes) {
    frame_of.push_back(merger.child(node.parent ? frame_of[*node.parent] : 0, node.function + 1));
    merger.add(frame_of.back(), flame_amount(tree, node.self), node.samples);
  }
  FlameGraph flame = empty_flame(tree);
  flame.frames = std::move(merger).finish();
  // Stacks are stored with fewer digits than the whole is, and all of them should still make 100%.
  constexpr double kStoredPrecision = 1e-6;
  const double total = flame.frames.front().total;
  if (total >= flame.whole * (1 - kStoredPrecision)) flame.whole = total;
  return flame;
}

Result<FlameGraph> flame_around(const Catalogue& catalogue, const CallTree& tree, const std::string& name,
                                const Progress& progress) {
  ASSIGN_OR_RETURN(const std::vector<std::uint32_t> found, find_by_any_name(catalogue, tree, name, progress));
  FlameGraph flame = flame_of(tree);
  const std::vector<std::uint32_t> merged = merged_copies(flame);
  std::vector<bool> is_focus(flame.functions.size());
  FlameFunction root = flame.functions[found.front() + 1];
  for (const std::uint32_t function : found) {
    is_focus[function + 1] = true;
    if (flame.functions[function + 1].binary != root.binary) root.binary.clear();
  }
  FrameMerger callees(static_cast<std::uint32_t>(flame.functions.size()));
  FrameMerger callers = callees;
  flame.functions.push_back(std::move(root));

  std::vector<std::optional<std::uint32_t>> callee_of(flame.frames.size());  // absent outside the function
  for (std::size_t i = 1; i < flame.frames.size(); ++i) {
    const FlameFrame& frame = flame.frames[i];
    if (const std::optional<std::uint32_t> parent = callee_of[frame.parent]) {
      callee_of[i] = callees.child(*parent, merged[frame.function]);
    } else if (is_focus[frame.function]) {
      callee_of[i] = 0;
      std::uint32_t caller = 0;
      for (std::uint32_t above = frame.parent; above != 0; above = flame.frames[above].parent) {
        caller = callers.child(caller, merged[flame.frames[above].function]);
      }
      callers.add(caller, frame.total, frame.samples);
    }
    if (!callee_of[i]) continue;
    // A frame's samples include its callees', which `finish` adds again.
    callees.add(*callee_of[i], frame.self, frame.samples);
    if (callee_of[frame.parent]) callees.frames()[*callee_of[frame.parent]].samples -= frame.samples;
  }
  flame.frames = std::move(callees).finish();
  flame.callers = std::move(callers).finish();
  return flame;
}

std::vector<HotFunction> functions_to_draw(const Ranking& ranking, const CallTree& tree) {
  constexpr std::size_t kHottestFew = 25;
  std::vector<HotFunction> functions;
  std::set<FunctionKey> listed;
  const auto list = [&](const HotFunction& hot) {
    if (hot.address && hot.has_graph && listed.insert(function_key(hot.binary, *hot.address)).second)
      functions.push_back(hot);
  };
  std::ranges::for_each_n(ranking.functions.begin(), std::min(kHottestFew, ranking.functions.size()), list);
  for (const FunctionTotal& each : totals_by_function(tree)) {
    const TreeFunction& function = tree.functions[each.function];
    if (function.binary && function.has_graph && !function.is_inlined)
      list({function.name, function.address, tree.binaries[*function.binary]});
  }
  std::ranges::for_each(ranking.functions, list);
  return functions;
}

}  // namespace cfgprof
