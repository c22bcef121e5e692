#include "query/stacks/selected_stacks.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "base/number_text.h"
#include "model/evidence/stack_accumulator.h"
#include "query/catalogue/function_time.h"
#include "query/stacks/inclusive_cost.h"

namespace cfgprof {
namespace {

SelectedStacks select_no_stacks(const Catalogue& catalogue) {
  SelectedStacks selected;
  std::ranges::copy_if(catalogue.sampled_builds(), std::back_inserter(selected.builds), &StoredBuild::has_time);
  return selected;
}

/// What becomes of samples without stacks.
enum class Stackless : std::uint8_t {
  Included,
  AloneLeftOut,  // if no sample has a stack, their ticks are not read
};

/// Clears the samples of the stacks that have no frame in a chosen module.
void keep_stacks_through(const std::vector<bool>& is_chosen_module, StackTree& tree) {
  std::vector<bool> passes;
  passes.reserve(tree.frames.size());
  for (StackFrame& frame : tree.frames) {
    passes.push_back((frame.parent != StackFrame::kNoParent && passes[frame.parent]) ||
                     (frame.kind == FrameKind::Code && is_chosen_module[index_of(frame.at.module)]));
    if (passes.back()) continue;
    frame.count = 0;
    frame.weight = 0;
  }
}

/// Adds up the stacks of all sources, and the ticks of those that have none.
class StackSelector {
 public:
  explicit StackSelector(const Catalogue& catalogue) : catalogue_(catalogue), selected_(select_no_stacks(catalogue)) {
    for (const StoredBuild& build : selected_.builds) {
      positions_.emplace(build.summary.module.identity, module_index(positions_.size()));
    }
  }

  Result<SelectedStacks> select(Stackless stackless) && {
    ASSIGN_OR_RETURN(Evidence stored, catalogue_.database()->stacks(catalogue_.query().selection));
    const std::vector<bool> is_chosen_module = chosen_among(catalogue_, stored.modules);
    std::erase_if(stored.groups,
                  [](const EvidenceGroup& group) { return !group.source.has_stacks || group.stacks.frames.empty(); });
    if (stored.groups.empty() && stackless == Stackless::AloneLeftOut) return std::move(selected_);
    for (EvidenceGroup& group : stored.groups) {
      with_stacks_.insert(group.source);
      add_counted_time(group, stored.modules);
      if (catalogue_.query().binary) keep_stacks_through(is_chosen_module, group.stacks);
      for (StackFrame& frame : group.stacks.frames) frame.weight = catalogue_.amount_of(group.source, frame.weight);
      sum_.add(std::exchange(group.stacks, {}));
    }
    // The sum still refers to the stored modules, but has lost the frames that lead to no selected sample.
    const StackTree kept = sum_.take();
    RETURN_IF_ERROR(add_ticks_without_stacks());
    ASSIGN_OR_RETURN(const std::vector<ModuleIndex> positions, add_builds_of(kept, stored.modules));
    sum_.add(kept, [&](CodeLocation at) { return CodeLocation{positions[index_of(at.module)], at.offset}; });
    selected_.tree = sum_.take();
    selected_.has_stacks = !with_stacks_.empty();
    return std::move(selected_);
  }

 private:
  void add_counted_time(const EvidenceGroup& group, std::span<const Module> modules) {
    for (const StackFrame& frame : group.stacks.frames) {
      if (frame.kind != FrameKind::Code || frame.count > 0 ||
          group.stacks.frames[frame.parent].kind != FrameKind::Thread)
        continue;
      const ModuleKind kind = modules[index_of(frame.at.module)].kind;
      if (kind == ModuleKind::Kernel) selected_.counted_kernel_share += catalogue_.share_of(group.source, frame.weight);
      if (kind == ModuleKind::Unsampled) selected_.unsampled_share += catalogue_.share_of(group.source, frame.weight);
    }
  }

  Result<> add_ticks_without_stacks() {
    const auto lacks_stacks = [&](const Exposure& each) { return !with_stacks_.contains(each.source); };
    for (std::size_t i = 0; i < selected_.builds.size(); ++i) {
      if (std::ranges::none_of(selected_.builds[i].exposures, lacks_stacks)) continue;
      ASSIGN_OR_RETURN(const Evidence evidence, catalogue_.evidence(selected_.builds[i], EvidenceDetail::SamplesOnly));
      const StackAccumulator::FrameId truncated = sum_.child(sum_.thread(""), FrameKind::Truncated);
      for_each_sample_row(evidence, [&](const Source& source, const TickRow& tick) {
        if (with_stacks_.contains(source)) return;
        sum_.add(sum_.child(truncated, FrameKind::Code, {module_index(i), tick.at.offset}), tick.tally.count,
                 catalogue_.amount_of(source, tick.tally.weight));
      });
    }
    return {};
  }

  /// Returns, for each of `modules` that the tree has a frame in, its position among the selected builds.
  Result<std::vector<ModuleIndex>> add_builds_of(const StackTree& tree, std::span<const Module> modules) {
    std::vector<bool> is_used(modules.size());
    for (const StackFrame& frame : tree.frames) {
      if (frame.kind == FrameKind::Code) is_used[index_of(frame.at.module)] = true;
    }
    // With `--binary`, the catalogue has dropped the builds of the callers and callees.
    std::vector<StoredBuild> all;
    if (catalogue_.query().binary && !tree.frames.empty()) {
      ASSIGN_OR_RETURN(all, catalogue_.database()->builds(catalogue_.query().selection));
    }
    std::map<std::string_view, const StoredBuild*> known;
    for (const StoredBuild& build : all.empty() ? catalogue_.builds() : std::span<const StoredBuild>(all)) {
      known.emplace(build.summary.module.identity, &build);
    }
    std::vector<ModuleIndex> positions(modules.size());
    for (std::size_t i = 0; i < modules.size(); ++i) {
      if (!is_used[i]) continue;
      const auto [entry, is_new] = positions_.try_emplace(modules[i].identity, module_index(positions_.size()));
      positions[i] = entry->second;
      if (!is_new) continue;
      const auto build = known.find(modules[i].identity);
      selected_.builds.push_back(build != known.end()
                                     ? *build->second
                                     : StoredBuild{.summary = {.module = modules[i]}, .paths = {modules[i].path}});
    }
    return positions;
  }

  const Catalogue& catalogue_;
  SelectedStacks selected_;
  std::map<std::string, ModuleIndex> positions_;  // in `selected_.builds`, by identity
  std::set<Source> with_stacks_;
  StackAccumulator sum_;
};

}  // namespace

Result<SelectedStacks> select_stacks(const Catalogue& catalogue) {
  return StackSelector(catalogue).select(Stackless::Included);
}

Result<SelectedStacks> select_stacks_for(const Catalogue& catalogue, Inclusion inclusion) {
  SelectedStacks selected = select_no_stacks(catalogue);
  if (inclusion != Inclusion::None) {
    ASSIGN_OR_RETURN(selected, StackSelector(catalogue).select(Stackless::AloneLeftOut));
  }
  if (inclusion != Inclusion::Ordered || selected.tree.frames.empty()) RETURN_IF_ERROR(catalogue.require_samples());
  if (inclusion != Inclusion::Ordered) return selected;
  if (!selected.has_stacks) return no_stacks_to_include();
  warn_of_cut_stacks(selected.tree);
  if (const std::optional<std::string> note = counted_time_note(selected)) log_note(*note);
  return selected;
}

std::optional<std::string> counted_time_note(const SelectedStacks& stacks) {
  constexpr double kMinShareToMention = 0.05;
  constexpr double kMinShareToName = 0.001;
  const double share = stacks.counted_kernel_share + stacks.unsampled_share;
  if (share < kMinShareToMention) return std::nullopt;
  const bool has_kernel = stacks.counted_kernel_share >= kMinShareToName;
  std::string rows = has_kernel ? "[kernel]" : "";
  if (stacks.unsampled_share >= kMinShareToName) rows += has_kernel ? " and [unsampled]" : "[unsampled]";
  return fmt::format(
      "{} of the time, in {}, was counted but not sampled, so it has no callers and their totals lack it{}",
      percent(share), rows, has_kernel ? "; record as root to sample the kernel with its callers" : "");
}

bool is_chosen(const Catalogue& catalogue, const Module& module) {
  return !catalogue.query().binary || std::ranges::any_of(catalogue.builds(), [&](const StoredBuild& build) {
    return build.summary.module.identity == module.identity;
  });
}

std::vector<bool> chosen_among(const Catalogue& catalogue, std::span<const Module> modules) {
  std::vector<bool> chosen;
  chosen.reserve(modules.size());
  for (const Module& module : modules) chosen.push_back(is_chosen(catalogue, module));
  return chosen;
}

}  // namespace cfgprof
