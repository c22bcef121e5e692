#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "base/result.h"
#include "model/profile/stacks/call_tree.h"
#include "model/profile/stacks/flame_graph.h"
#include "model/profile/summary.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

constexpr std::string_view kWhyNoStacks =
    "they were recorded with stacks turned off or by an older cfgprof, or imported from a recording without call "
    "chains. Record again, or give perf `-g` or `--call-graph dwarf`";

/// The selection's call tree, in which only the binaries that `--binary` chose have graphs: a page can open no others.
Result<CallTree> load_flame_tree(const Catalogue& catalogue, const Progress& progress);

/// What a reader of the tree's flame graph should know: which time lacks its callers or its names, and the remedies.
std::vector<std::string> flame_notes(const Catalogue& catalogue, const CallTree& tree);

/// The root of all stacks.
inline FlameFunction flame_root() { return {.name = "all"}; }
FlameFunction flame_function(const CallTree& tree, const TreeFunction& function);

/// A tree's amount in a flame graph's unit.
inline double flame_amount(const CallTree& tree, double amount) {
  return tree.measure.is_time() ? amount / 1e9 : amount;
}

/// All the stacks of a tree.
FlameGraph flame_of(const CallTree& tree);

/// The callers and the callees of the function that the user means by `name`, with all its inlined copies. A recursive
/// stack counts once, at its outermost call.
Result<FlameGraph> flame_around(const Catalogue& catalogue, const CallTree& tree, const std::string& name,
                                const Progress& progress);

/// The functions whose graphs a page should hold, the most useful first: the hottest few, and then all by their time
/// with callees, since a flame graph leads to functions with no time of their own. Each has an address.
std::vector<HotFunction> functions_to_draw(const Ranking& ranking, const CallTree& tree);

}  // namespace cfgprof
