#include <algorithm>
#include <cerrno>
#include <cmath>
#include <set>

#include "base/log.h"
#include "base/number_text.h"
#include "base/text.h"
#include "model/code/build_names.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/event_choice.h"
#include "query/diff/comparison.h"
#include "query/flame/flame_change.h"
#include "query/flame/flame_report.h"
#include "query/stacks/call_tree.h"

namespace cfgprof {
namespace {

template <typename T>
Result<T> with_side_name(const SideQuery& side, Result<T> result) {
  if (!result) return fail("in '{}': {}", printable(side.name), result.error().message);
  return result;
}

Result<SampledSide> load(const SideQuery& query, const Catalogue& catalogue, bool user_only, const Progress& progress) {
  ASSIGN_OR_RETURN(SampledSide side, with_side_name(query, load_side(catalogue, user_only, progress)));
  side.summary.name = query.name;
  side.summary.requests = query.requests;
  side.summary.in_kernel /= query.requests.value_or(1);
  return side;
}

/// Old samples are summed by the hour or the day, so two separate time ranges can still select the same samples.
Result<> check_times_differ(const SideQuery& before, const SideQuery& after, const std::optional<TimeRange>& first,
                            const std::optional<TimeRange>& second) {
  const Selection& a = before.query.selection;
  const Selection& b = after.query.selection;
  const bool only_times_differ = real_path(before.query.database) == real_path(after.query.database) &&
                                 before.query.binary == after.query.binary && a.labels == b.labels &&
                                 (a.since != b.since || a.until != b.until);
  if (!only_times_differ || !first || !second || first->end <= second->start || second->end <= first->start) return {};
  if (first->start == second->start && first->end == second->end) {
    return fail(
        "both sides select the same samples, which are stored as one sum from {} to {}; choose times that are "
        "further apart",
        iso_time(first->start), iso_time(first->end));
  }
  log_warning("both sides hold the samples from {} to {}, which hides changes and skews the totals",
              iso_time(std::max(first->start, second->start)), iso_time(std::min(first->end, second->end)));
  return {};
}

Result<> check_measures_agree(const SideQuery& before, const Measure& first, const SideQuery& after,
                              const Measure& second) {
  if (first.event == second.event) return {};
  const auto name = [](const Measure& measure) { return measure.is_time() ? "CPU time" : printable(measure.event); };
  return Failure(Error{fmt::format("'{}' has {} and '{}' has {}, which cannot be compared; choose an event that both "
                                   "have with --event, or record both in the same way",
                                   printable(before.name), name(first), printable(after.name), name(second)),
                       EINVAL});
}

/// A stack that only one side could unwind is on two paths, and would seem to have gone from one and come to the other.
Result<> check_unwound_alike(const SideQuery& before, const CallTree& old_tree, const SideQuery& after,
                             const CallTree& new_tree) {
  constexpr double kMaxDifferenceOfTruncatedShares = 0.1;
  const double first = truncated_share_of(old_tree);
  const double second = truncated_share_of(new_tree);
  if (std::abs(first - second) <= kMaxDifferenceOfTruncatedShares) return {};
  return fail(
      "there is no flame graph, since {} of the stacks of '{}' are truncated and {} of those of '{}', which would look "
      "like a change; record both with frame pointers, or both with `perf record --call-graph dwarf`",
      percent(first), printable(before.name), percent(second), printable(after.name));
}

/// Like the catalogue's note, but it suggests a selector for this side: an option would apply to both sides.
void note_replaced_builds(const SideQuery& side, const Catalogue& catalogue, std::vector<std::string>& notes) {
  const std::vector<BuildSummary>& replaced = catalogue.replaced_builds();
  if (replaced.empty()) return;
  std::optional<TimeRange> seen;
  for (const BuildSummary& build : replaced) {
    if (build.seen) seen = covering(seen, *build.seen);
  }
  const Module& latest = replaced.front().module;
  std::string note = fmt::format(
      "'{}' leaves out the runs from before {} was rebuilt; add ,build={} to it for that build, or ,since={} for all",
      printable(side.name), printable(latest.name()), printable(short_id_of(latest)),
      iso_time(seen.value_or(TimeRange{}).start));
  if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
}

std::string different_sources_note(SourceKind before, SourceKind after, const Diff& diff) {
  return fmt::format("the sides have different sources ({}, then {}), so only what both measure is compared: {}",
                     name_of(before), name_of(after),
                     diff.compares_branches ? "the time of functions, and branches, but not the time of blocks"
                                            : "the time of functions, but not branches or blocks");
}

/// Finds the source lines of the functions that have changed branches, where their debug information is at hand.
void add_source_lines(Diff& diff, const SampledSide& after, DebugSearch search) {
  search.may_download = false;
  for (const SampledBuild& build : after.builds) {
    std::optional<Result<DebugInfo>> debug;
    for (const BranchChange& branch : diff.branches) {
      FunctionChange& function = diff.functions[branch.function];
      FunctionProfile& profile = function.graph->after;
      if (function.place().binary != build.module || !profile.source.empty()) continue;
      if (!debug) debug.emplace(open_debug_info(build.profile->program().image(), build.profile->paths(), search));
      if (Result<DebugInfo>& lines = *debug) profile.source = lines->map(profile.cfg.instructions);
    }
  }
}

Result<Catalogue> open_side(const SideQuery& side) {
  // Without its kernel time, a build that moved work into the kernel would look faster.
  Query query = side.query;
  query.with_its_kernel_time = true;
  ASSIGN_OR_RETURN(Catalogue catalogue, with_side_name(side, Catalogue::open(std::move(query))));
  RETURN_IF_ERROR(with_side_name(side, catalogue.require_samples()));
  return catalogue;
}

}  // namespace

Result<Diff> compare(const SideQuery& before, const SideQuery& after, DiffParts parts, const Progress& progress) {
  ASSIGN_OR_RETURN(const Catalogue old_catalogue, open_side(before));
  ASSIGN_OR_RETURN(const Catalogue new_catalogue, open_side(after));
  RETURN_IF_ERROR(check_measures_agree(before, old_catalogue.measure(), after, new_catalogue.measure()));
  const bool user_only =
      kernel_time_of(old_catalogue) != KernelTime::Included || kernel_time_of(new_catalogue) != KernelTime::Included;
  ASSIGN_OR_RETURN(SampledSide old_side, load(before, old_catalogue, user_only, progress));
  ASSIGN_OR_RETURN(SampledSide new_side, load(after, new_catalogue, user_only, progress));
  RETURN_IF_ERROR(check_times_differ(before, after, old_side.summary.window, new_side.summary.window));

  const bool has_one_kernel_row = sum_kernels_unless_comparable(old_side, new_side);
  const bool has_one_jit_row = sum_jits_unless_comparable(old_side, new_side);
  Diff diff = compare_sides(old_side, new_side, progress);
  add_source_lines(diff, new_side, new_catalogue.query().debug);
  if (old_side.main_source != new_side.main_source) {
    diff.notes.push_back(different_sources_note(old_side.main_source, new_side.main_source, diff));
  }
  if (has_one_kernel_row) {
    diff.notes.emplace_back("the kernel is compared as a whole, since one side names less of its time than the other");
  }
  if (has_one_jit_row) {
    diff.notes.emplace_back(
        "JIT code is compared as a whole, as [anonymous code], since one side names less of it than the other");
  }
  diff.measure = {.event = old_catalogue.measure().event, .user_only_share = user_only ? 1.0 : 0.0};
  note_replaced_builds(before, old_catalogue, diff.notes);
  note_replaced_builds(after, new_catalogue, diff.notes);
  std::set<std::string> other_events = old_catalogue.other_events();
  other_events.insert(new_catalogue.other_events().begin(), new_catalogue.other_events().end());
  if (!before.query.event && !other_events.empty()) diff.notes.push_back(other_events_note(other_events));
  if (parts == DiffParts::WithoutFlame) return diff;

  ASSIGN_OR_RETURN(const CallTree old_tree, with_side_name(before, load_flame_tree(old_catalogue, progress)));
  ASSIGN_OR_RETURN(const CallTree new_tree, with_side_name(after, load_flame_tree(new_catalogue, progress)));
  if (!old_tree.has_stacks || !new_tree.has_stacks) {
    if (parts == DiffParts::NeedsFlame)
      return fail("--flame needs stacks on both sides, and one has none: {}", kWhyNoStacks);
  } else if (const Result<> alike = check_unwound_alike(before, old_tree, after, new_tree); !alike) {
    if (parts == DiffParts::NeedsFlame) return Failure(alike.error());
    diff.notes.push_back(alike.error().message);
  } else {
    diff.flame = flame_of_change({old_tree, old_side}, {new_tree, new_side}, diff);
  }
  return diff;
}

}  // namespace cfgprof
