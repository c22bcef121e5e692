#include "query/stacks/call_tree.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "base/number_text.h"
#include "query/stacks/time_profile.h"

namespace cfgprof {
namespace {

/// Merges the frames of a profile's stacks by function.
class CallTreeBuilder {
 public:
  explicit CallTreeBuilder(const TimeProfile& profile) : profile_(profile) {}

  CallTree build() && {
    choose_among_compilations();
    const std::vector<StackFrame>& frames = profile_.stacks.frames;
    std::vector<Parent> node_of(frames.size());  // the innermost node of each frame; none for a thread
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const StackFrame& frame = frames[i];
      Parent& node = node_of[i];
      if (frame.kind != FrameKind::Thread) node = node_of[frame.parent];
      if (frame.kind == FrameKind::Code) {
        for (const std::uint32_t function : functions_at(profile_.places[i])) node = child(node, function);
      } else if (frame.kind != FrameKind::Thread) {
        node = child(node, marker(frame.kind));
      }
      if (frame.count == 0 && frame.weight == 0) continue;
      TreeNode& end = nodes_[node ? *node : child({}, marker(FrameKind::Truncated))];
      end.samples = saturating_add(end.samples, frame.count);
      end.self += frame.weight;
    }
    for (TreeNode& node : std::views::reverse(nodes_)) {
      node.total += node.self;
      (node.parent ? nodes_[*node.parent].total : tree_.total) += node.total;
    }
    order_depth_first();
    for (const SampledModule& module : profile_.modules) tree_.binaries.push_back(module.module);
    return std::move(tree_);
  }

 private:
  using Parent = std::optional<std::uint32_t>;

  /// Each process of a JIT compiles a function anew, so those of one name are merged. The hottest with a graph stands
  /// for them.
  void choose_among_compilations() {
    std::map<const SampledFunction*, double> own_time;
    const auto rank = [&](const SampledFunction* each) { return std::pair(each->has_graph, own_time[each]); };
    for (std::size_t i = 0; i < profile_.places.size(); ++i) {
      const StackFrame& frame = profile_.stacks.frames[i];
      const SampledPlace place = profile_.places[i];
      if (frame.kind != FrameKind::Code || profile_.modules[place.module].module.kind != ModuleKind::Jit) continue;
      const SampledFunction* function = &profile_.function_at(place);
      own_time[function] += frame.weight;
      const SampledFunction*& best = compilations_.try_emplace({place.module, function->name}, function).first->second;
      if (rank(function) > rank(best)) best = function;
    }
  }

  std::uint32_t child(Parent parent, std::uint32_t function) {
    const std::uint64_t key = (std::uint64_t{parent.value_or(UINT32_MAX)} << 32) | function;
    const auto [entry, is_new] = children_.try_emplace(key, static_cast<std::uint32_t>(nodes_.size()));
    if (is_new) nodes_.push_back({.parent = parent, .function = function});
    return entry->second;
  }

  static auto order_of(const TreeFunction& each) {
    return std::tie(each.name, each.binary, each.address, each.is_inlined);
  }

  std::uint32_t number_of(const TreeFunction& function) {
    const auto [entry, is_new] = numbers_.try_emplace(order_of(function), static_cast<std::uint32_t>(numbers_.size()));
    if (is_new) tree_.functions.push_back(function);
    return entry->second;
  }

  std::uint32_t marker(FrameKind kind) { return number_of({.name = std::string(marker_name(kind))}); }

  /// The compiled function, and then those that were inlined into it at that place, outermost first.
  const std::vector<std::uint32_t>& functions_at(SampledPlace place) {
    std::vector<std::uint32_t>& chain = chains_[place];
    if (!chain.empty()) return chain;
    const SampledFunction& compiled = profile_.function_at(place);
    const SourceMap& source = compiled.source;
    const auto chosen = compilations_.find({place.module, compiled.name});
    const SampledFunction& shown = chosen != compilations_.end() ? *chosen->second : compiled;
    const auto add = [&](const std::string& name, bool is_inlined) {
      chain.push_back(number_of({name, place.module, shown.start, is_inlined, shown.has_graph}));
    };
    for (const auto* at = source.innermost(place.address); at != nullptr && at->inlined_at;
         at = source.caller_of(*at)) {
      // GCC may split a function, and then inline the part back into it.
      if (at->function == source.caller_of(*at)->function) continue;
      if (const std::string& name = source.functions[at->function].name; !name.empty()) add(name, true);
    }
    add(compiled.name, false);
    std::ranges::reverse(chain);
    return chain;
  }

  void order_depth_first() {
    std::vector<std::uint32_t> ranks(numbers_.size());  // of the functions, by name
    std::uint32_t rank = 0;
    for (const auto& [order, number] : numbers_) ranks[number] = rank++;
    std::vector<std::uint32_t> sorted(nodes_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, {},
                      [&](std::uint32_t id) { return std::pair(nodes_[id].parent, ranks[nodes_[id].function]); });

    std::vector<std::pair<std::uint32_t, Parent>> waiting;  // a node, and its parent's position in the tree
    const auto add_children = [&](Parent parent, Parent position) {
      const auto children =
          std::ranges::equal_range(sorted, parent, {}, [&](std::uint32_t id) { return nodes_[id].parent; });
      for (const std::uint32_t id : std::views::reverse(children)) waiting.emplace_back(id, position);
    };
    tree_.nodes.reserve(nodes_.size());
    add_children({}, {});
    while (!waiting.empty()) {
      const auto [id, parent] = waiting.back();
      waiting.pop_back();
      add_children(id, static_cast<std::uint32_t>(tree_.nodes.size()));
      tree_.nodes.emplace_back(nodes_[id]).parent = parent;
    }
  }

  const TimeProfile& profile_;
  CallTree tree_;
  std::vector<TreeNode> nodes_;                                // in the order of their arrival
  std::unordered_map<std::uint64_t, std::uint32_t> children_;  // by parent and function
  std::map<std::tuple<std::string, std::optional<std::uint32_t>, std::optional<ElfAddress>, bool>, std::uint32_t>
      numbers_;  // in `tree_.functions`
  std::map<SampledPlace, std::vector<std::uint32_t>> chains_;
  std::map<std::pair<std::uint32_t, std::string_view>, const SampledFunction*> compilations_;  // by module and name
};

}  // namespace

CallTree call_tree_of(const TimeProfile& profile) {
  CallTree tree = CallTreeBuilder(profile).build();
  tree.has_stacks = profile.has_stacks;
  tree.window = profile.window;
  tree.measure = profile.measure;
  return tree;
}

double truncated_share_of(const CallTree& tree) {
  double truncated = 0;
  double sampled = 0;
  for (const TreeNode& node : tree.nodes) {
    if (node.samples > 0) sampled += node.self;
    const TreeFunction& function = tree.functions[node.function];
    if (!node.parent && !function.binary && function.name == marker_name(FrameKind::Truncated)) truncated += node.total;
  }
  return share_of(truncated, std::max(sampled, truncated));
}

Result<CallTree> load_call_tree(const Catalogue& catalogue, const Progress& progress, CallTreeOptions options) {
  ASSIGN_OR_RETURN(SelectedStacks stacks, select_stacks(catalogue));
  const std::optional<std::string> note = counted_time_note(stacks);
  ASSIGN_OR_RETURN(const TimeProfile profile, time_profile_of(catalogue, std::move(stacks), progress,
                                                              {.ticks = false, .source = options.with_inlined}));
  CallTree tree = call_tree_of(profile);
  if (note) tree.notes.push_back(*note);
  tree.total = std::max(tree.total, catalogue.total_amount());
  tree.names = catalogue.names();
  return tree;
}

}  // namespace cfgprof
