#include "query/flame/flame_change.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "query/diff/function_matching.h"
#include "query/flame/flame_report.h"
#include "query/flame/frame_merger.h"

namespace cfgprof {
namespace {

constexpr std::string_view kUnmatchedName = "[unnamed code]";

bool has_named_kernel(const CallTree& tree) {
  return std::ranges::any_of(tree.functions, [&](const TreeFunction& each) {
    return each.binary && each.address && tree.binaries[*each.binary].kind == ModuleKind::Kernel;
  });
}

/// Gives the functions of both sides the names by which their frames match.
class FrameNames {
 public:
  FrameNames(const CallTree& before, const CallTree& after, const Diff& diff) {
    for (const FunctionChange& function : diff.functions) {
      if (!function.before || !function.after || !function.before->address || !function.after->address) continue;
      matched_[{function.before->binary.identity, *function.before->address}] = function.name;
      matched_[{function.after->binary.identity, *function.after->address}] = function.name;
    }
    for (const Module& module : before.binaries) {
      if (std::ranges::count(after.binaries, module.identity, &Module::identity) != 0) on_both_.insert(module.identity);
    }
    // If only one side's build has DWARF, its inlined frames would put every path below them out of step.
    const std::set<std::string_view> old_holders = holders_of_inlined(before);
    const std::set<std::string_view> new_holders = holders_of_inlined(after);
    for (const CallTree* tree : {&before, &after}) {
      for (const TreeFunction& each : tree->functions) {
        if (each.binary && old_holders.contains(each.name) && new_holders.contains(each.name) && !each.is_inlined) {
          with_inlined_.insert(tree->binaries[*each.binary].identity);
        }
      }
    }
  }

  /// Absent if the function's frames are to be merged into their parents.
  [[nodiscard]] std::optional<std::string> name_of(const CallTree& tree, const TreeFunction& function) const {
    if (!function.binary || !function.address) return function.name;
    const Module& module = tree.binaries[*function.binary];
    if (function.is_inlined) {
      return with_inlined_.contains(module.identity) ? std::optional(stable_name(function.name)) : std::nullopt;
    }
    if (const auto match = matched_.find({module.identity, *function.address}); match != matched_.end()) {
      return stable_name(match->second);
    }
    // An address means nothing in another build.
    const bool is_nameless = function.name.starts_with(fmt::format("{}+0x", module.name()));
    return is_nameless && !on_both_.contains(module.identity) ? std::string(kUnmatchedName)
                                                              : stable_name(function.name);
  }

 private:
  /// The names of the functions in the binaries that have inlined frames.
  static std::set<std::string_view> holders_of_inlined(const CallTree& tree) {
    std::vector<bool> has_inlined(tree.binaries.size());
    for (const TreeFunction& each : tree.functions) {
      if (each.binary && each.is_inlined) has_inlined[*each.binary] = true;
    }
    std::set<std::string_view> names;
    for (const TreeFunction& each : tree.functions) {
      if (each.binary && each.address && has_inlined[*each.binary]) names.insert(each.name);
    }
    return names;
  }

  std::map<std::pair<std::string, ElfAddress>, std::string> matched_;  // by binary and address
  std::set<std::string> on_both_;                                      // these two hold identities of binaries
  std::set<std::string> with_inlined_;
};

/// Merges the stacks of two sides, and tests each frame.
class FlameComparison {
 public:
  FlameComparison(const StackedSide& before, const StackedSide& after, const Diff& diff)
      : sides_{before, after},
        diff_(diff),
        names_(before.tree, after.tree, diff),
        pools_kernel_(has_named_kernel(before.tree) != has_named_kernel(after.tree)),
        flame_{.functions = {flame_root()}, .measure = diff.measure} {}

  FlameGraph run() && {
    add_side(kAfter);  // first, so that a frame leads to the graph of the newer code
    add_side(kBefore);
    const FlameFrames& frames = merger_.frames();
    for (std::size_t id = frames.size() - 1; id > 0; --id) {
      for (const std::size_t side : {kBefore, kAfter}) sums_[frames[id].parent][side].add_callee(sums_[id][side]);
    }
    test_frames();
    flame_.frames = std::move(merger_).finish();
    flame_.whole = flame_.frames.front().total;
    return std::move(flame_);
  }

 private:
  static constexpr std::size_t kBefore = 0;
  static constexpr std::size_t kAfter = 1;

  /// A frame's time on one side, not yet divided by requests.
  struct Sum {
    double self = 0;
    double total = 0;
    double variance = 0;
    std::uint64_t samples = 0;

    void add_callee(const Sum& callee) {
      total += callee.total;
      variance += callee.variance;
      samples = saturating_add(samples, callee.samples);
    }
  };

  std::uint32_t number_of(FlameFunction function) {
    const auto [entry, is_new] =
        numbers_.try_emplace({function.name, function.binary, function.graph, function.is_inlined},
                             static_cast<std::uint32_t>(flame_.functions.size()));
    if (is_new) flame_.functions.push_back(std::move(function));
    return entry->second;
  }

  [[nodiscard]] bool is_summed_jit(const FlameFunction& function) const {
    return sides_[kAfter].sampled.has_summed_jit && function.kind == FlameKind::Jit;
  }

  /// Absent for a function whose frames are merged into their parents.
  std::optional<FlameFunction> shown_as(std::size_t side, const TreeFunction& function) {
    const std::optional<std::string> name = names_.name_of(sides_[side].tree, function);
    if (!name) return std::nullopt;
    FlameFunction shown = flame_function(sides_[side].tree, function);
    if (is_summed_jit(shown)) {
      return FlameFunction{.name = std::string(placeholder_name(Module{.kind = ModuleKind::Anonymous})),
                           .kind = shown.kind,
                           .note = "All JIT code, since one side names less of it than the other."};
    }
    shown.name = *name;
    if (*name == kUnmatchedName) {
      return FlameFunction{
          .name = *name, .kind = shown.kind, .note = "Functions with no name, and no match in the other build."};
    }
    if (side == kBefore && shown.graph) {
      shown.graph.reset();
      shown.note = "No graph: only the 'before' side has this stack.";
    }
    return shown;
  }

  /// The frame for a call of `function` from `parent`.
  std::uint32_t frame_below(std::uint32_t parent, const FlameFunction& function) {
    // Without names, nothing tells one depth of calls within JIT code from another.
    if (is_summed_jit(function) && is_summed_jit(flame_.function_of(merger_.frames()[parent]))) return parent;
    // A call that one build inlines and the other makes is one frame, but a frame's function is of the first side
    // added.
    const auto [entry, is_new] = frames_by_name_.try_emplace({parent, function.name, function.kind});
    if (is_new) entry->second = merger_.child(parent, number_of(function));
    sums_.resize(merger_.frames().size());
    return entry->second;
  }

  void add_side(std::size_t side) {
    const CallTree& tree = sides_[side].tree;
    const SampledSide& sampled = sides_[side].sampled;
    std::vector<std::optional<FlameFunction>> shown;
    shown.reserve(tree.functions.size());
    for (const TreeFunction& function : tree.functions) shown.push_back(shown_as(side, function));

    std::vector<std::uint32_t> frame_of(tree.nodes.size());
    for (std::size_t i = 0; i < tree.nodes.size(); ++i) {
      const TreeNode& node = tree.nodes[i];
      const std::optional<std::uint32_t> binary = tree.functions[node.function].binary;
      const bool is_outside_user_code = binary && is_time_only(tree.binaries[*binary]);
      frame_of[i] = node.parent ? frame_of[*node.parent] : 0;
      if (is_outside_user_code && diff_.measure.user_only_share > 0) continue;
      if (const std::optional<FlameFunction>& function = shown[node.function]) {
        // A side that only counted its kernel time has it outside all stacks, so the other's must go there too.
        const bool is_pooled = pools_kernel_ && function->kind == FlameKind::Kernel;
        frame_of[i] = is_pooled ? frame_below(0, flame_function(tree, {std::string(kernel_module().name()), binary}))
                                : frame_below(frame_of[i], *function);
      }
      const double amount = flame_amount(tree, node.self);
      const bool holds_counted_time =
          node.samples == 0 ||
          (is_outside_user_code && amount > static_cast<double>(node.samples) * sampled.sizes.heaviest());
      Sum& sum = sums_[frame_of[i]][side];
      sum.self += amount;
      sum.add_callee({.total = amount,
                      .variance = holds_counted_time ? amount * sampled.counted_time_step
                                                     : sampled.sizes.variance_of(amount, node.samples),
                      .samples = node.samples});
      const double per_request = amount / sampled.summary.requests.value_or(1);
      merger_.add(frame_of[i], per_request * (side == kBefore ? diff_.baseline : 1) / 2, node.samples);
    }
  }

  [[nodiscard]] TimePair times_of(std::size_t frame) const {
    const auto time_on = [&](std::size_t side) {
      const SideFunction time{.seconds = sums_[frame][side].total, .variance = sums_[frame][side].variance};
      return sides_[side].sampled.time_of(&time);
    };
    return {time_on(kBefore), time_on(kAfter)};
  }

  void test_frames() {
    FlameFrames& frames = merger_.frames();
    std::size_t tests = 0;
    for (std::size_t id = 0; id < frames.size(); ++id) tests += times_of(id).is_testable() ? 1 : 0;
    const double threshold = noise_threshold(tests);
    // A function's baseline leaves that function out, so the least doubtful one is nearest to that of all.
    const auto surest = std::ranges::min_element(
        diff_.functions, {}, [](const FunctionChange& each) { return each.time.baseline_variance; });
    const double baseline_variance = surest == diff_.functions.end() ? 0 : surest->time.baseline_variance;
    for (std::size_t id = 0; id < frames.size(); ++id) {
      const auto self_on = [&](std::size_t side) {
        return sums_[id][side].self / sides_[side].sampled.summary.requests.value_or(1);
      };
      TimeChange total = compare_times(times_of(id), threshold, diff_.baseline, baseline_variance);
      // As in the diff's table: [unsampled] also changes with the sampling rate.
      if (flame_.function_of(frames[id]).name == unsampled_module().name()) {
        total.significant = total.significant && diff_.total.significant && diff_.total.excess() * total.excess() > 0;
      }
      frames[id].change = {total, self_on(kBefore), self_on(kAfter), sums_[id][kBefore].samples};
    }
  }

  std::array<StackedSide, 2> sides_;
  const Diff& diff_;
  FrameNames names_;
  bool pools_kernel_;
  FlameGraph flame_;
  FrameMerger merger_{0};
  std::vector<std::array<Sum, 2>> sums_{1};  // by frame, then by side
  std::map<std::tuple<std::string, std::string, std::optional<FunctionKey>, bool>, std::uint32_t>
      numbers_;  // in `flame_.functions`
  std::map<std::tuple<std::uint32_t, std::string, FlameKind>, std::uint32_t> frames_by_name_;
};

}  // namespace

FlameGraph flame_of_change(const StackedSide& before, const StackedSide& after, const Diff& diff) {
  return FlameComparison(before, after, diff).run();
}

}  // namespace cfgprof
